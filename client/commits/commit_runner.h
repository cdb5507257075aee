#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/config/command_line.h"
#include "core/git/checkout.h"
#include "core/launch/launcher.h"
#include "core/os/signals.h"
#include "core/os/temporary_folder.h"
#include "core/repository/repository_worker.h"

namespace benchwatch::client {

// `own`, then the flags that CommitRunner reads, and last the program.
std::vector<Option> WithCommitOptions(const JobKinds& kinds, std::vector<Option> own);

// Builds and measures commits of the repository in the current folder, each in a checkout of its
// own under a temporary folder. The user's checkout is only read. After SIGINT or SIGTERM its calls
// throw Error, so that the folder is removed. Create it before any thread.
class CommitRunner {
 public:
  // `purpose` is as for Checkout::RequireWholeHistory. Throws InputError.
  CommitRunner(const JobKinds& kinds, const Settings& flags, const std::string& purpose);

  [[nodiscard]] const Checkout& repository() const { return repository_; }

  [[nodiscard]] bool IsBuilt(const std::string& commit) const { return built_.contains(commit); }
  // Returns why the commit does not build, or "".
  std::string Build(const std::string& commit);
  void RemoveBuild(const std::string& commit);

  // Runs a commit that is built once on each chosen device.
  std::vector<Measurement> Run(const std::string& commit);
  // The results that record that a commit could not be run.
  [[nodiscard]] std::vector<Measurement> Skip(const std::string& commit,
                                              const std::string& why) const;

  [[nodiscard]] std::size_t device_count() const { return tasks_.size(); }

 private:
  void PlanTasks(const Settings& flags);
  void WarnOfProgramInOwnCheckout(const Settings& flags) const;
  [[nodiscard]] std::string CheckoutOf(const std::string& commit) const;
  void ThrowIfInterrupted() const;

  StopSignals signals_;
  const JobKinds& kinds_;
  Checkout repository_;
  std::string subfolder_;  // The path from the top of the checkout to the current folder.
  Job job_;
  SystemClock clock_;
  TemporaryFolder folder_;
  Launcher launcher_;
  RepositoryWorker worker_;
  std::vector<Device> devices_;
  std::vector<Task> tasks_;                   // Their jobs are as they would be run by hand.
  std::map<std::string, std::string> built_;  // The checkouts, by commit.
};

}  // namespace benchwatch::client
