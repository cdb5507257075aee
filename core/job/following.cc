#include "core/job/following.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/job/output_keys.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

// A token may stand in the place of the user's name, and is longer than any real name.
bool HoldsCredential(const std::string& url) {
  static const Regex password(R"(^[A-Za-z][A-Za-z0-9+.-]*://[^/:]*:(?:[^/]*|[0-9]*[^0-9/].*)@)");
  static const Regex token(R"(^https?://[\w-]{32,}@)");
  return password.Find(url) || token.Find(url);
}

std::string ReadRepository(const Settings& settings) {
  const std::string repository(Trim(settings.Text(kRepositoryKey).value_or("")));
  if (HoldsCredential(repository)) {
    throw settings.Mistake(
        kRepositoryKey,
        {"this URL holds a password or a token, which git would show in the list of processes",
         "leave it out, and give the jobs' user an SSH key or a git credential helper"});
  }
  const bool is_remote = repository.find(':') != std::string::npos && !repository.starts_with('-');
  if (is_remote || repository.starts_with('/')) return repository;
  throw settings.Mistake(
      kRepositoryKey, {"this is neither a URL nor an absolute path",
                       R"(write what git clone takes, as in "https://example.org/kernels.git")"});
}

// These are the rules of git check-ref-format.
bool IsBranchName(const std::string& name) {
  static const Regex forbidden(
      R"(^$|^@$|^[-/.]|[/.]$|/\.|\.\.|//|@\{|\.lock(/|$)|[\x00-\x20\x7f~^:?*\[\\])");
  return name.size() <= kLongestName / 4 && !forbidden.Find(name);
}

std::vector<std::string> ReadBranches(const Settings& settings) {
  std::vector<std::string> branches;
  for (const std::string& given : settings.List(kFollowKey)) {
    const std::string name(Trim(given));
    if (!IsBranchName(name)) {
      throw settings.Mistake(kFollowKey,
                             {fmt::format("\"{}\" is not the name of a branch", Printable(name)),
                              R"(list whole names, as in follow = ["main", "release/6.2"])"});
    }
    if (std::ranges::count(branches, name) == 0) branches.push_back(name);
  }
  return branches;
}

void CheckKeysBesideRepository(const Settings& settings) {
  for (const std::string key : {"checkout", "commit"}) {
    if (!settings.Has(key)) continue;
    throw settings.Mistake(key, {"each commit comes from the repository", "leave this out"});
  }
  if (settings.Has("branch") && settings.Has(kFollowKey)) {
    throw settings.Mistake("branch", {"follow names the branches already", "leave this out"});
  }
  const auto folder = std::filesystem::path(settings.Text("folder").value_or(""));
  if (folder.is_absolute() || folder.lexically_normal().string().starts_with("..")) {
    throw settings.Mistake("folder", {"this is outside the checkout of the commit",
                                      "give a path that starts at the top of the repository"});
  }
}

TextMap SettingsWithoutFollowing(const Job& job) {
  TextMap settings = job.settings;
  for (const JobKey& key : FollowingKeys()) settings.erase(key.name);
  const std::vector<std::string>& branches = job.spec->following()->branches;
  if (!branches.empty()) settings["branch"] = branches.front();
  settings["checkout"] = ".";
  return settings;
}

}  // namespace

std::vector<JobKey> FollowingKeys() {
  std::vector<JobKey> keys{
      {.name = kRepositoryKey,
       .value = "URL",
       .help = "A git repository, each new commit of which is measured",
       .may_hold_secrets = true},
      {.name = kFollowKey,
       .value = "BRANCH",
       .help = "The branches of it to follow (its default branch)",
       .is_list = true},
      {"build", "LINE", "A line for /bin/sh that builds a commit, at the top of its checkout"},
      {"build_timeout", "TIME", "The longest that a build may run (1h)"},
      {"poll", "TIME", "How often the repository is fetched (1m)"},
      {"history", "N", "Commits before the head to measure too, when following begins (0)"}};
  for (JobKey& key : keys) {
    key.help += "; only in an agent's config";
    key.only_in_agent = true;
  }
  return keys;
}

std::optional<Following> ReadFollowing(const Settings& settings) {
  if (!settings.Has(kRepositoryKey)) {
    for (const JobKey& key : FollowingKeys()) {
      if (!settings.Has(key.name)) continue;
      throw settings.Mistake(key.name, {key.name + " needs a repository",
                                        R"(add repo = "https://example.org/kernels.git")"});
    }
    return std::nullopt;
  }
  CheckKeysBesideRepository(settings);
  Following following{.repository = ReadRepository(settings),
                      .branches = ReadBranches(settings),
                      .build = settings.Text("build").value_or(""),
                      .environment = ReadPairs(settings, "env")};
  following.build_timeout = settings.Time("build_timeout", 10ms).value_or(following.build_timeout);
  following.poll = settings.Time("poll", 10ms).value_or(following.poll);
  following.history = settings.Integer("history", 0, kMostQueuedCommits - 1).value_or(0);
  return following;
}

std::vector<Job> SplitByBranch(const JobKinds& kinds, const Job& job) {
  const Following* following = job.spec->following();
  if (following == nullptr || following->branches.size() < 2) return {job};
  std::vector<Job> jobs;
  for (const std::string& branch : following->branches) {
    TextMap settings = job.settings;
    settings[kFollowKey] = ShellLine({branch});
    const std::string name = fmt::format("{} ({})", Utf8Prefix(job.name, kLongestName / 2), branch);
    jobs.push_back(ReadJob(kinds, name, job.kind, settings));
  }
  return jobs;
}

Job WithoutFollowing(const JobKinds& kinds, const Job& job) {
  return ReadJob(kinds, job.name, job.kind, SettingsWithoutFollowing(job));
}

Job InCheckout(const JobKinds& kinds, const Job& job, const std::string& checkout) {
  TextMap settings = SettingsWithoutFollowing(job);
  settings["folder"] = std::filesystem::path(checkout) / settings["folder"];
  return ReadJob(kinds, job.name, job.kind, settings);
}

std::string WithoutCredentials(std::string text, const std::string& url) {
  static const Regex user_of_url(R"(^[A-Za-z][A-Za-z0-9+.-]*://(([^:]*)(?::(.*))?)@)");
  static const Regex any_user(R"(([A-Za-z][A-Za-z0-9+.-]*://)[^/\s]*@)");
  static const Regex any_query(R"((https?://[^\s?'"]*)\?[^\s'"]*)");
  const auto replace = [&text](const std::string& secret, std::string_view instead) {
    for (std::size_t at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + instead.size())) {
      text.replace(at, secret.size(), instead);
    }
  };
  if (const auto found = user_of_url.Find(url)) {
    // A short user's name, such as "git", is no secret, but a token may stand in its place.
    constexpr std::size_t kShortestToken = 16;
    const std::string user(found->at(2));
    const std::string password(found->at(3));
    replace(fmt::format("://{}@", found->at(1)), "://");
    if (user.size() >= kShortestToken) replace(user, "***");
    if (!password.empty()) replace(password, "***");
  }
  return any_query.ReplaceAll(any_user.ReplaceAll(std::move(text), R"(\1)"), R"(\1)");
}

}  // namespace benchwatch
