#include "core/git/commit_filler.h"

#include <fmt/core.h>

#include <utility>

#include "core/base/text.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

// Results with this many unknown hashes, and no known one, are of some other repository.
constexpr int kMissesOfOtherRepository = 20;

}  // namespace

void CommitFiller::NoteStateOfHead() {
  if (checkout_->IsDirty()) dirty_commit_ = checkout_->Resolve("HEAD");
}

void CommitFiller::Fill(Measurement& result) {
  if (result.commit.empty() || result.commit_facts || (!warn_ && !IsHash(result.commit))) return;
  const auto [entry, is_new] = found_.try_emplace(result.commit);
  if (is_new) {
    entry->second = warn_ ? LookUpNamed(result.commit) : LookUpHere(result.commit);
    ++(entry->second ? hits_ : misses_);
  }
  if (!entry->second) return;
  result.commit = entry->second->commit;
  result.commit_facts = entry->second->facts;
}

std::optional<CommitFiller::Found> CommitFiller::LookUpNamed(const std::string& label) {
  if (const std::optional<std::string> hash = checkout_->TryResolve(label)) {
    Found found{*hash, checkout_->Facts(*hash)};
    found.facts.dirty = *hash == dirty_commit_;
    return found;
  }
  if (misses_ == 0) {
    warn_(Error(
        checkout_->folder(),
        {fmt::format("there is no commit \"{}\" here, so its results are ordered by time, "
                     "as are those of any other unknown commit",
                     Printable(label)),
         checkout_->is_shallow() ? "run `git fetch --unshallow`" : "run `git fetch --tags`"}));
  }
  return std::nullopt;
}

std::optional<CommitFiller::Found> CommitFiller::LookUpHere(const std::string& label) {
  if (!std::exchange(has_searched_, true)) checkout_ = Checkout::Find(".");
  if (!checkout_ || (hits_ == 0 && misses_ >= kMissesOfOtherRepository)) return std::nullopt;
  try {
    const std::optional<std::string> hash = checkout_->TryResolve(label);
    if (hash && hash->starts_with(label)) return Found{label, checkout_->Facts(*hash)};
  } catch (const Error&) {
    checkout_.reset();  // Nobody has asked for this repository, so its damage is no error.
  }
  return std::nullopt;
}

}  // namespace benchwatch
