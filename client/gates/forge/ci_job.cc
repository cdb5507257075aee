#include "client/gates/forge/ci_job.h"

#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/json/json.h"
#include "core/model/commits/forge.h"
#include "core/os/environment.h"
#include "core/os/files.h"

namespace benchwatch::client {
namespace {

std::string CiText(const char* name) {
  return std::string(Trim(EnvironmentVariable(name).value_or("")));
}

std::int64_t CiNumber(const char* name) { return ParseInteger(CiText(name)).value_or(0); }

std::string CiHash(const char* name) {
  const std::string text = CiText(name);
  return IsHash(text) ? text : "";
}

// The value is never quoted, since an address may hold a password.
std::string RequiredCiText(const char* name, std::string_view letters, const std::string& example) {
  std::string text = CiText(name);
  while (text.ends_with('/')) text.pop_back();
  const std::string allowed = "abcdefghijklmnopqrstuvwxyz0123456789" + std::string(letters);
  if (!text.empty() && Lower(text).find_first_not_of(allowed) == std::string::npos) return text;
  throw InputError(name, {text.empty() ? "this variable is not set" : "this variable is malformed",
                          "pass it on from the CI job, where it is like " + example});
}

std::string ApiAddress(const char* name, const std::string& example) {
  std::string address = RequiredCiText(name, "-._~%:/[]", example);
  if (address.starts_with("https://") || address.starts_with("http://")) return address;
  throw InputError(name, {"this variable is not a web address", "it is like " + example});
}

// The number in "refs/pull/12/merge", or 0.
std::int64_t RequestOfMergeRef() {
  const std::vector<std::string> parts = Split(CiText("GITHUB_REF"), "/");
  const bool is_merge = parts.size() == 4 && parts[1] == "pull" && parts[3] == "merge";
  return is_merge ? ParseInteger(parts[2]).value_or(0) : 0;
}

CiJob ReadGitHubJob() {
  CiJob job{.forge = Forge::kGitHub,
            .api = ApiAddress("GITHUB_API_URL", "https://api.github.com"),
            .project = RequiredCiText("GITHUB_REPOSITORY", "-._/", "owner/name"),
            .request = RequestOfMergeRef(),
            .name = std::string(Trim(CiText("GITHUB_WORKFLOW") + " " + CiText("GITHUB_JOB"))),
            .run = CiNumber("GITHUB_RUN_ID")};
  // A container may be given the variables without the file.
  const std::string file = CiText("GITHUB_EVENT_PATH");
  if (!StampOf(file)) return job;
  const Json request = Json::Parse(ReadTextFile(file), file)["pull_request"];
  if (request.type() != Json::Type::kObject) return job;
  const std::string source = request["head"]["repo"]["full_name"].AsText();
  job.request = request["number"].AsInteger();
  job.is_fork = !source.empty() && source != job.project;
  job.head = request["head"]["sha"].AsText();
  return job;
}

CiJob ReadGitLabJob() {
  // A fork's pipeline runs in the fork, but the request belongs to the project that it targets.
  const char* project = CiText("CI_MERGE_REQUEST_PROJECT_ID").empty()
                            ? "CI_PROJECT_ID"
                            : "CI_MERGE_REQUEST_PROJECT_ID";
  const std::string source = CiText("CI_MERGE_REQUEST_SOURCE_PROJECT_ID");
  const std::string head = CiHash("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA");
  return {.forge = Forge::kGitLab,
          .api = ApiAddress("CI_API_V4_URL", "https://gitlab.com/api/v4"),
          .project = RequiredCiText(project, "", "1234"),
          .request = CiNumber("CI_MERGE_REQUEST_IID"),
          .is_fork = !source.empty() && source != CiText(project),
          .head = head.empty() ? CiHash("CI_COMMIT_SHA") : head,
          .name = CiText("CI_JOB_NAME"),
          .run = CiNumber("CI_PIPELINE_ID")};
}

}  // namespace

CiCommits ReadCiCommits() {
  if (RequestOfMergeRef() > 0 || CiText("GITHUB_EVENT_NAME") == "pull_request") {
    // Once a request is merged, its events name the target branch instead.
    const bool is_merged = CiText("GITHUB_REF").starts_with("refs/heads/");
    return {.commit = CiHash("GITHUB_SHA"), .is_test_merge = !is_merged};
  }
  const std::string type = CiText("CI_MERGE_REQUEST_EVENT_TYPE");
  const bool is_merge = type == "merged_result" || type == "merge_train";
  return {
      CiHash("CI_COMMIT_SHA"), is_merge,
      CiHash(is_merge ? "CI_MERGE_REQUEST_TARGET_BRANCH_SHA" : "CI_MERGE_REQUEST_DIFF_BASE_SHA")};
}

std::optional<CiJob> ReadCiJob() {
  if (!CiText("GITHUB_ACTIONS").empty() || !CiText("GITHUB_API_URL").empty())
    return ReadGitHubJob();
  if (!CiText("GITLAB_CI").empty() || !CiText("CI_API_V4_URL").empty()) return ReadGitLabJob();
  return std::nullopt;
}

}  // namespace benchwatch::client
