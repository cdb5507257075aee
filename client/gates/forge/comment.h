#pragma once

#include <optional>
#include <string>

#include "client/gates/forge/ci_job.h"
#include "client/gates/forge/rest_client.h"
#include "core/base/error.h"
#include "core/config/settings.h"

namespace benchwatch::client {

// The one comment that a check keeps on a pull request of GitHub, or a merge request of GitLab. A
// hidden first line tells it from other comments, and from those of other checks.
class PullRequestComment {
 public:
  // Returns nothing without --comment. It also returns nothing, and says why, in a job that is for
  // no request or in a fork that has no token. Throws InputError if the job is set up wrongly.
  static std::optional<PullRequestComment> Read(const Settings& flags);

  // Posts or updates the comment, unless a job for a later push has done so. It says on stderr what
  // became of it, and never throws or prints the token.
  void Publish(const std::string& report) const;

 private:
  struct Posted {
    std::int64_t id = 0;
    std::int64_t run = 0;
  };

  PullRequestComment(CiJob job, std::string token);

  [[nodiscard]] bool is_github() const { return job_.forge == Forge::kGitHub; }
  [[nodiscard]] std::string ListUrl() const;
  [[nodiscard]] std::string NextPage(const RestReply& reply) const;
  [[nodiscard]] std::string Body(const std::string& report) const;
  // Both return the reply that failed, or else the last one.
  RestReply FindOwn(std::optional<Posted>& found) const;
  RestReply TryToPublish(const std::string& report, std::string& outcome) const;
  [[nodiscard]] Problem Explain(const RestReply& reply) const;

  CiJob job_;
  std::string token_;
  std::string marker_;
  RestClient client_;
};

}  // namespace benchwatch::client
