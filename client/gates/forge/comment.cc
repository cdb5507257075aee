#include "client/gates/forge/comment.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <limits>
#include <thread>

#include "core/base/digest.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/forge.h"
#include "core/os/environment.h"
#include "core/report/markdown_text.h"

namespace benchwatch::client {
namespace {

constexpr int kCommentAttempts = 3;
constexpr int kMostCommentPages = 200;
constexpr std::int64_t kLongestRetrySeconds = 60;
constexpr std::size_t kLongestQuotedReply = 200;
constexpr const char* kFirstPage = "?per_page=100";

const char* TokenVariable(Forge forge) {
  return forge == Forge::kGitHub ? "GITHUB_TOKEN" : "GITLAB_TOKEN";
}

std::vector<std::string> HeadersFor(Forge forge, const std::string& token) {
  if (forge == Forge::kGitLab) return {"PRIVATE-TOKEN: " + token};
  return {"Authorization: Bearer " + token, "Accept: application/vnd.github+json"};
}

std::string TokenRemedy(Forge forge) {
  return forge == Forge::kGitHub
             ? "set GITHUB_TOKEN to ${{ github.token }}, and give the job `pull-requests: write`"
             : "set GITLAB_TOKEN to an access token with the scope api; CI_JOB_TOKEN cannot "
               "comment";
}

std::string ReadForgeToken(Forge forge) {
  const char* name = TokenVariable(forge);
  std::string token(Trim(EnvironmentVariable(name).value_or("")));
  if (std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; }))
    return token;
  throw InputError(
      name, {"this has a blank or a character that no token has", "set it to the token alone"});
}

bool IsRateLimited(const RestReply& reply) {
  return reply.status == 429 ||
         (reply.status == 403 && (reply.headers.contains("retry-after") ||
                                  TextOr(reply.headers, "x-ratelimit-remaining") == "0"));
}

// How long to wait before another attempt. Nothing if that would be useless, or take too long.
std::optional<std::chrono::seconds> PauseAfter(const RestReply& reply, int attempt) {
  const bool is_limited = IsRateLimited(reply);
  if (!is_limited && reply.status != 0 && reply.status < 500) return std::nullopt;
  const auto asked = ParseInteger(TextOr(reply.headers, "retry-after"));
  if ((is_limited && !asked) || asked > kLongestRetrySeconds) return std::nullopt;
  return std::chrono::seconds(asked.value_or(attempt));
}

}  // namespace

std::optional<PullRequestComment> PullRequestComment::Read(const Settings& flags) {
  if (!flags.Has("comment")) {
    for (const char* key : {"comment_name", "pull_request"}) {
      if (flags.Has(key)) throw flags.Mistake(key, {"this is only for a comment", "add --comment"});
    }
    return std::nullopt;
  }
  const auto request = flags.Integer("pull_request", 1, std::numeric_limits<int>::max());
  std::optional<CiJob> job = ReadCiJob();
  if (!job) {
    throw flags.Mistake("comment", {"this is not a job of GitHub Actions or GitLab CI",
                                    "leave it out; in a container, pass on the CI's variables"});
  }
  if (request) job->request = *request;
  if (job->request <= 0) {
    Complain(Error("--comment", {"no comment is posted, because this job is not for a pull request",
                                 "run it on pull requests, or name one with --pull-request"}));
    return std::nullopt;
  }
  job->name = flags.Text("comment_name")
                  .value_or(std::string(Trim(job->name + " " + flags.Text("pool").value_or(""))));
  std::string token = ReadForgeToken(job->forge);
  if (!token.empty()) return PullRequestComment(std::move(*job), std::move(token));
  if (!job->is_fork) {
    throw flags.Mistake("comment", {fmt::format("{} is not set", TokenVariable(job->forge)),
                                    TokenRemedy(job->forge)});
  }
  Complain(Error("--comment", {"no comment is posted, because a fork's job is given no token",
                               "read the report in the job's log; the exit status still counts"}));
  return std::nullopt;
}

PullRequestComment::PullRequestComment(CiJob job, std::string token)
    : job_(std::move(job)),
      token_(std::move(token)),
      marker_(fmt::format("<!-- benchwatch check {} run ", Sha256(job_.name).substr(0, 16))),
      client_(job_.api, HeadersFor(job_.forge, token_)) {}

std::string PullRequestComment::ListUrl() const {
  if (is_github())
    return fmt::format("{}/repos/{}/issues/{}/comments", job_.api, job_.project, job_.request);
  return fmt::format("{}/projects/{}/merge_requests/{}/notes", job_.api, job_.project,
                     job_.request);
}

std::string PullRequestComment::NextPage(const RestReply& reply) const {
  // GitLab's links name its public address, which need not be the one that runners use.
  if (is_github() || !reply.headers.contains("x-next-page")) return reply.next_link();
  const auto page = ParseInteger(reply.headers.at("x-next-page"));
  return page ? fmt::format("{}{}&page={}", ListUrl(), kFirstPage, *page) : "";
}

std::string PullRequestComment::Body(const std::string& report) const {
  std::vector<std::string> facts{"benchwatch"};
  if (!job_.name.empty()) facts.push_back(MarkdownText(Abridged(job_.name, kLongestQuotedReply)));
  if (IsHash(job_.head)) facts.push_back("for " + ShortCommit(job_.head));
  return fmt::format("{}{} -->\n{}\n<sub>{}</sub>\n", marker_, job_.run, report,
                     Join(facts, " · "));
}

RestReply PullRequestComment::FindOwn(std::optional<Posted>& found) const {
  // Anybody can copy the marker, so the author counts too. The token of a GitHub job may not ask
  // who it is, and writes as a bot.
  RestReply reply = client_.Call("GET", job_.api + "/user");
  if (PauseAfter(reply, 1)) return reply;
  const std::int64_t user = reply.is_ok() ? reply.json()["id"].AsInteger() : 0;
  const auto is_own = [&](const Json& comment) {
    const Json author = comment[is_github() ? "user" : "author"];
    if (user != 0) return author["id"].AsInteger() == user;
    return !is_github() || author["type"].AsText() == "Bot";
  };
  std::string url = ListUrl() + kFirstPage;
  for (int page = 0; page < kMostCommentPages && !url.empty(); ++page, url = NextPage(reply)) {
    reply = client_.Call("GET", url);
    if (!reply.is_ok()) return reply;
    const Json comments = reply.json();
    if (comments.type() != Json::Type::kArray)
      return {.status = 422, .body = "its answer is not a list of comments"};
    for (const Json& comment : comments.Items()) {
      const std::string body = comment["body"].AsText();
      if (!body.starts_with(marker_) || !is_own(comment)) continue;
      const std::size_t end = body.find(' ', marker_.size());
      found = {comment["id"].AsInteger(),
               ParseInteger(body.substr(marker_.size(), end - marker_.size())).value_or(0)};
      return reply;
    }
  }
  return reply;
}

RestReply PullRequestComment::TryToPublish(const std::string& report, std::string& outcome) const {
  std::optional<Posted> own;
  RestReply reply = FindOwn(own);
  if (!reply.is_ok()) return reply;
  if (own && job_.run > 0 && own->run > job_.run) {
    outcome = "The comment was left as it is, because it is about a later push.";
    return reply;
  }
  const Json body = Json::Object({{"body", Body(report)}});
  if (own) {
    outcome = "The comment was updated.";
    reply = is_github() ? client_.Call("PATCH",
                                       fmt::format("{}/repos/{}/issues/comments/{}", job_.api,
                                                   job_.project, own->id),
                                       body)
                        : client_.Call("PUT", fmt::format("{}/{}", ListUrl(), own->id), body);
    // Somebody may have deleted it just now.
    if (reply.status != 404) return reply;
  }
  outcome = "The comment was posted.";
  return client_.Call("POST", ListUrl(), body);
}

Problem PullRequestComment::Explain(const RestReply& reply) const {
  const char* forge = is_github() ? "GitHub" : "GitLab";
  if (reply.status == 0) {
    return {fmt::format("{} did not answer: {}", forge, reply.body),
            "check that this runner can reach " + job_.api};
  }
  const Json json = reply.json();
  const std::string message = json.type() == Json::Type::kNull
                                  ? reply.body
                                  : json["message"].AsText() + json["error"].AsText();
  const std::string quoted = Printable(absl::StrReplaceAll(message, {{token_, "***"}}));
  Problem problem{fmt::format("{} refused it with status {}: {}", forge, reply.status,
                              Shortened(quoted, kLongestQuotedReply)),
                  "run the job again later"};
  const bool lacks_rights = reply.status == 401 || reply.status == 403 || reply.status == 404;
  if (IsRateLimited(reply) || !lacks_rights) return problem;
  problem.remedy = job_.is_fork ? "a fork's token can only read, so see the report in the job's "
                                  "log; the exit status still counts"
                                : TokenRemedy(job_.forge);
  return problem;
}

void PullRequestComment::Publish(const std::string& report) const {
  // Each attempt looks for the comment again, since one that seemed to fail may have posted it.
  for (int attempt = 1;; ++attempt) {
    std::string outcome;
    const RestReply reply = TryToPublish(report, outcome);
    if (reply.is_ok()) return fmt::print(stderr, "{}\n", outcome);
    const auto pause = PauseAfter(reply, attempt);
    if (!pause || attempt == kCommentAttempts) {
      Complain(Error("the comment was not posted", Explain(reply)));
      return;
    }
    std::this_thread::sleep_for(*pause);
  }
}

}  // namespace benchwatch::client
