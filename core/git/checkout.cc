#include "core/git/checkout.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/git/git_program.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

constexpr std::size_t kAncestorDigits = 8;
constexpr std::size_t kLongestSubject = 256;
constexpr std::size_t kMostTags = 16;
constexpr const char* kFetchHistory =
    "run `git fetch --unshallow`; in CI, set fetch-depth: 0 on GitHub or GIT_DEPTH: 0 on GitLab";

std::string WhatGitSaid(const GitOutput& git) {
  const std::vector<std::string> lines = Split(git.errors, "\n");
  if (lines.empty()) return fmt::format("git exited with status {}", git.status);
  return "git says: " + Printable(Join(lines, " "));
}

// `decorations` is as in "tag: v1.2, tag: stable".
std::vector<std::string> TagsIn(std::string_view decorations) {
  const std::vector<std::string> words = Split(decorations, " ");
  std::vector<std::string> tags;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] != "tag:") continue;
    std::string_view name = words[i];
    if (i + 1 < words.size()) name.remove_suffix(1);
    tags.push_back(Printable(name));
  }
  std::ranges::sort(tags);
  tags.resize(std::min(tags.size(), kMostTags));
  return tags;
}

}  // namespace

Checkout::Checkout(std::string folder) : folder_(std::move(folder)) {
  const GitOutput git =
      RunGit(folder_, {"rev-parse", "--is-shallow-repository", "--is-inside-work-tree"});
  if (git.status != 0) {
    throw InputError(folder_,
                     {"cannot be read as a git repository; " + WhatGitSaid(git),
                      "run this in a checkout that this user owns, or name such a folder"});
  }
  is_shallow_ = git.output.starts_with("true");
  has_files_ = git.output.ends_with("true\n");
}

std::optional<Checkout> Checkout::Find(const std::string& folder) {
  try {
    return Checkout(folder);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Checkout::RequireWholeHistory(const std::string& purpose) const {
  if (!is_shallow_) return;
  throw InputError(folder_,
                   {fmt::format("this is a shallow clone, and {} needs the whole history", purpose),
                    kFetchHistory});
}

std::string Checkout::Read(const std::vector<std::string>& arguments) const {
  const GitOutput git = RunGit(folder_, arguments);
  if (git.status == 0) return std::string(Trim(git.output));
  throw Error(folder_, {fmt::format("`git {}` failed; {}", arguments.at(0), WhatGitSaid(git))});
}

std::optional<std::string> Checkout::TryResolve(const std::string& revision) const {
  if (revision.empty() || revision.starts_with('-') || revision.find('\0') != std::string::npos) {
    return std::nullopt;
  }
  // A partial clone would otherwise fetch an unknown hash from its remote, and store it.
  const GitOutput git = RunGit(folder_, {"-c", "protocol.allow=never", "rev-parse", "--verify",
                                         "--quiet", revision + "^{commit}"});
  const std::string_view hash = Trim(git.output);
  return git.status == 0 && IsHash(hash) ? std::optional(std::string(hash)) : std::nullopt;
}

std::string Checkout::Resolve(const std::string& revision) const {
  if (auto hash = TryResolve(revision)) return std::move(*hash);
  if (revision == "HEAD") throw InputError(folder_, {"this repository has no commit yet"});
  throw InputError(folder_,
                   {fmt::format("there is no commit \"{}\" in this {}", Printable(revision),
                                is_shallow_ ? "shallow clone" : "repository"),
                    is_shallow_ ? kFetchHistory : "check the spelling, or run `git fetch --tags`"});
}

std::vector<std::string> Checkout::FirstParents(const std::string& after,
                                                const std::string& last) const {
  const std::string range = (after.empty() ? "" : Resolve(after) + "..") + Resolve(last);
  return Split(Read({"rev-list", "--first-parent", "--reverse", range, "--"}), "\n");
}

std::vector<std::string> Checkout::Parents(const std::string& revision) const {
  return Split(Read({"rev-parse", Resolve(revision) + "^@"}), "\n");
}

std::string Checkout::MergeBase(const std::string& a, const std::string& b) const {
  const GitOutput git = RunGit(folder_, {"merge-base", Resolve(a), Resolve(b)});
  if (git.status == 0) return std::string(Trim(git.output));
  throw InputError(folder_,
                   {fmt::format(R"("{}" and "{}" have no common ancestor in this {})", Printable(a),
                                Printable(b), is_shallow_ ? "shallow clone" : "repository"),
                    is_shallow_ ? kFetchHistory : "name two commits of one history"});
}

bool Checkout::IsAncestor(const std::string& ancestor, const std::string& descendant) const {
  return RunGit(folder_, {"merge-base", "--is-ancestor", Resolve(ancestor), Resolve(descendant)})
             .status == 0;
}

CommitFacts Checkout::Facts(const std::string& revision) const {
  // Each commit gives one line, whose fields are separated by tabs. The subject comes last, since
  // it may hold more of them.
  const std::vector<std::string> lines = Split(
      Read({"log", "--first-parent", fmt::format("--max-count={}", CommitFacts::kMostAncestors + 1),
            "--no-show-signature", "--no-color", "--encoding=UTF-8", "--decorate=short",
            "--decorate-refs=refs/tags/", "--format=%H %ct%x09%D%x09%s.", Resolve(revision), "--"}),
      "\n");
  std::vector<std::string> lineage;
  lineage.reserve(lines.size());
  for (const std::string& line : lines) lineage.push_back(line.substr(0, line.find(' ')));

  const std::string_view own = lines.at(0);
  const std::size_t date = lineage.front().size() + 1;
  const std::size_t tags = own.find('\t') + 1;
  const std::size_t subject = own.find('\t', tags) + 1;
  CommitFacts facts{.position = is_shallow_ ? 0 : PositionOf(lineage),
                    .subject = Shortened(Printable(own.substr(subject, own.size() - subject - 1)),
                                         kLongestSubject),
                    .tags = TagsIn(own.substr(tags, subject - tags - 1)),
                    .repository = WebAddress()};
  constexpr std::int64_t kYear10000 = 253'402'300'800;
  if (const auto seconds = ParseInteger(own.substr(date, tags - date - 1));
      seconds && *seconds >= 0 && *seconds < kYear10000) {
    facts.date = TimePoint(std::chrono::seconds(*seconds));
  }
  for (std::size_t i = 1; i < lineage.size(); ++i) {
    facts.ancestors.push_back(lineage[i].substr(0, kAncestorDigits));
  }
  return facts;
}

// `lineage` is a commit and its nearest ancestors. Counting takes long in a large repository, so a
// position that is known already is used if it can be.
std::int64_t Checkout::PositionOf(const std::vector<std::string>& lineage) const {
  const auto known = std::ranges::find_if(
      lineage, [this](const std::string& hash) { return positions_.contains(hash); });
  const std::int64_t position =
      known != lineage.end()
          ? positions_.at(*known) + (known - lineage.begin())
          : ParseInteger(Read({"rev-list", "--first-parent", "--count", lineage.front(), "--"}))
                .value_or(0);
  for (std::size_t i = 0; i < lineage.size(); ++i) {
    positions_[lineage[i]] = position - static_cast<std::int64_t>(i);
  }
  return position;
}

bool Checkout::IsDirty() const {
  return has_files_ && !Read({"status", "--porcelain", "--no-renames", "--untracked-files=no",
                              "--ignore-submodules=untracked"})
                            .empty();
}

const std::string& Checkout::WebAddress() const {
  if (web_address_) return *web_address_;
  // Each line is "remote.NAME.url URL".
  const std::vector<std::string> remotes =
      Split(RunGit(folder_, {"config", "--get-regexp", R"(^remote\..*\.url$)"}).output, "\n");
  auto chosen = std::ranges::find_if(
      remotes, [](const std::string& line) { return line.starts_with("remote.origin.url "); });
  if (chosen == remotes.end()) chosen = remotes.begin();
  return web_address_.emplace(
      remotes.empty() ? "" : WebAddressOf(chosen->substr(chosen->find(' ') + 1)));
}

}  // namespace benchwatch
