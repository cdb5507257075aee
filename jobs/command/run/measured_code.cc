#include "jobs/command/run/measured_code.h"

#include "core/base/lookup.h"
#include "jobs/command/run/program_fingerprint.h"

namespace benchwatch::jobs::command {

void MeasuredCode::Read() {
  if (!spec_.checkout.empty()) {
    checkout_.emplace(spec_.checkout);
    commit_ = checkout_->Resolve("HEAD");
    facts_ = checkout_->Facts(commit_);
    facts_->dirty = checkout_->IsDirty();
    const std::string tip = TextOr(spec_.environment, "BENCHWATCH_TIP");
    if (tip == "0" || tip == "1") facts_->tip = tip == "1";
  }
  fingerprint_ = FingerprintOf(spec_);
}

bool MeasuredCode::ReadIfMoved() {
  if (!checkout_ || checkout_->Resolve("HEAD") == commit_) return false;
  Read();
  return true;
}

void MeasuredCode::Forget() {
  commit_.clear();
  facts_.reset();
  fingerprint_.clear();
}

void MeasuredCode::Label(Measurement& result) {
  if (!commit_.empty() && (result.commit != commit_ || facts_)) {
    result.commit = commit_;
    result.commit_facts = facts_;
  }
  filler_.Fill(result);
  result.environment.insert(fingerprint_.begin(), fingerprint_.end());
}

}  // namespace benchwatch::jobs::command
