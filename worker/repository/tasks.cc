#include "worker/repository/tasks.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "core/base/text.h"
#include "core/git/git_program.h"
#include "core/job/following.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/forge.h"
#include "core/os/descriptor.h"
#include "core/repository/commit_lists.h"
#include "jobs/common/run/user_program.h"
#include "worker/repository/build_cache.h"

namespace benchwatch::worker {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

// Gives this process, and so all that it starts, only the CPU and disk time that nobody else wants.
void LowerPriority() {
  constexpr int kLowestNiceness = 19;
  constexpr int kIoOfProcess = 1;
  constexpr int kIdleIoClass = 3 << 13;
  setpriority(PRIO_PROCESS, 0, kLowestNiceness);
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
  syscall(SYS_ioprio_set, kIoOfProcess, 0, kIdleIoClass);
  // If memory runs out, the kernel then kills a compiler and not a user's program.
  const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) dprintf(score.get(), "1000");
}

// Without a terminal, and without a program to ask with, git and ssh fail where they would prompt.
void ForbidPrompts() {
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
  if (terminal) ioctl(terminal.get(), TIOCNOTTY);
  setenv("GIT_TERMINAL_PROMPT", "0", 1);
  setenv("SSH_ASKPASS_REQUIRE", "never", 1);
  setenv("GCM_INTERACTIVE", "never", 1);
  unsetenv("SSH_ASKPASS");
}

void PrepareProcess(const RepositoryTask& task) {
  // If our parent dies while we are suspended, the kernel sends this before its SIGTERM can work.
  std::signal(SIGHUP, SIG_IGN);
  if (task.in_background) LowerPriority();
  ForbidPrompts();
  // A hook sets these, and git would then work on the user's checkout.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    unsetenv(name);
  }
  for (const auto& [name, value] : task.environment) setenv(name.c_str(), value.c_str(), 1);
}

bool HasSucceeded(const jobs::ProgramRun& run) {
  return run.ending.signal == 0 && run.ending.exit_code == 0;
}

// The default branch is kept as a branch too, or git would warn at each checkout that the clone is
// empty. No followed branch can have a name that starts with a dash.
std::string FollowedRef(const std::string& branch) {
  return "refs/heads/" + (branch.empty() ? "-default" : branch);
}

class TaskRun {
 public:
  explicit TaskRun(const RepositoryTask& task)
      : task_(task),
        cache_(task.cache, task.cache_bytes, task.kept),
        growing_(task.kind == RepositoryTask::Kind::kBuild ? task.checkout : task.repository) {}

  void Fetch(RepositoryReply& reply) const {
    if (!BuildCache::IsFinished(task_.repository)) BuildCache::Remove(task_.repository);
    try {
      FetchIntoClone(reply);
    } catch (const Error&) {
      if (!BuildCache::IsFinished(task_.repository)) BuildCache::Remove(task_.repository);
      throw;
    }
    const Checkout clone(task_.repository);
    if (clone.is_shallow()) {
      BuildCache::Remove(task_.repository);
      throw Error({"the repository is a shallow clone", "follow one that has the whole history"});
    }
    const std::string head = clone.Resolve(FollowedRef(task_.branch));
    if (head == task_.known_head && BuildCache::IsFinished(task_.repository)) return;
    BuildCache::MarkFinished(task_.repository);
    reply.commits = ListFirstParents(clone, head, kMostQueuedCommits);
    reply.facts = clone.Facts(head);
  }

  void List(RepositoryReply& reply) const {
    const Checkout clone(task_.repository);
    const std::string& good = task_.ends.good;
    const std::string& bad = task_.ends.bad;
    for (const std::string& commit : {good, bad}) {
      const bool is_known =
          IsHash(commit) && clone.TryResolve(commit).value_or("").starts_with(commit);
      if (is_known && (commit != bad || clone.IsAncestor(bad, FollowedRef(task_.branch)))) continue;
      throw Error({fmt::format("{} is not a commit of the followed branch", ShortCommit(commit))});
    }
    // After a force-push the good commit may have left the branch, but their merge base has not.
    reply.commits = ListLine(clone, {good, bad, /*from_merge_base=*/true});
    reply.web_address = clone.WebAddress();
  }

  void Build() const {
    if (BuildCache::IsFinished(task_.checkout)) return BuildCache::MarkUsed(task_.checkout);
    BuildCache::Remove(task_.checkout);
    try {
      CheckOut();
      RunBuildLine();
      cache_.MakeRoomFor(growing_);
    } catch (const Error&) {
      BuildCache::Remove(task_.checkout);
      throw;
    }
    BuildCache::MarkFinished(task_.checkout);
  }

  [[nodiscard]] const BuildCache& cache() const { return cache_; }

 private:
  void FetchIntoClone(RepositoryReply& reply) const {
    const std::string& clone = task_.repository;
    if (!IsFolder(clone)) Git(task_.cache, {"init", "--quiet", "--bare", "--template=", clone});
    RemoveStaleLocks();
    Git(clone, {"config", "remote.origin.url", task_.url});
    const std::string source = task_.branch.empty() ? "HEAD" : "refs/heads/" + task_.branch;
    const char* remedy =
        "check the URL; for a private repository, give the jobs' user an SSH key or a credential "
        "helper, since nobody can type a password";
    if (Git(clone, {"ls-remote", "origin", source}, remedy).find('\t' + source + '\n') ==
        std::string::npos) {
      reply.branch_is_missing = true;
      throw Error({task_.branch.empty() ? "the repository has no default branch, or no commit"
                                        : fmt::format("there is no branch \"{}\"", task_.branch),
                   "name its branches with follow"});
    }
    // Git's own clean-up would otherwise go on in the background, where we would kill it.
    Git(clone,
        {"-c", "gc.autoDetach=false", "fetch", "--quiet", "--force", "--prune", "--update-shallow",
         "--no-recurse-submodules", "origin", source + ":" + FollowedRef(task_.branch),
         "refs/tags/*:refs/tags/*"},
        remedy);
    cache_.MakeRoomFor(growing_);
  }

  // Only one task uses the clone at a time, so any lock is that of a git that was killed.
  void RemoveStaleLocks() const {
    Words files = ListTree(task_.repository + "/refs");
    for (const std::string& name : ListFolder(task_.repository)) {
      files.push_back(fs::path(task_.repository) / name);
    }
    for (const std::string& file : files) {
      if (file.ends_with(".lock")) unlink(file.c_str());
    }
  }

  // The checkout borrows the repository's objects, and unlike a worktree leaves no trace there.
  void CheckOut() const {
    const std::string& checkout = task_.checkout;
    const std::string source =
        Checkout(task_.repository)
            .Read({"rev-parse", "--path-format=absolute", "--git-common-dir"});
    Git(task_.cache, {"clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin",
                      "origin", "--", source, checkout});
    // A relative URL of a submodule starts at the origin, and a partial clone gets files there.
    for (const char* key :
         {"remote.origin.url", "remote.origin.promisor", "remote.origin.partialclonefilter"}) {
      const std::string value(Trim(RunGit(task_.repository, {"config", "--get", key}).output));
      if (!value.empty()) Git(checkout, {"config", key, value});
    }
    Git(checkout, {"checkout", "--quiet", "--detach", task_.commit});
    if (StampOf(checkout + "/.gitmodules")) CheckOutSubmodules(source);
    if (task_.url.empty()) return;
    Git(checkout, {"config", "remote.origin.url", WithoutCredentials(task_.url, task_.url)});
  }

  // A submodule that the user has is taken from there, and needs neither network nor password.
  void CheckOutSubmodules(const std::string& source) const {
    const std::string& checkout = task_.checkout;
    const Words update{
        "-c",         "protocol.file.allow=always", "submodule", "--quiet", "update", "--init",
        "--recursive"};
    Words from_own_copies;
    const GitOutput keys = RunGit(checkout, {"config", "--file", ".gitmodules", "--name-only",
                                             "--get-regexp", R"(^submodule\..*\.url$)"});
    for (const std::string& key : Split(keys.output, "\n")) {
      const std::size_t start = key.find('.') + 1;
      const std::string own =
          fmt::format("{}/modules/{}", source, key.substr(start, key.rfind('.') - start));
      if (IsFolder(own))
        from_own_copies.insert(from_own_copies.end(), {"-c", fmt::format("{}={}", key, own)});
    }
    from_own_copies.insert(from_own_copies.end(), update.begin(), update.end());
    if (from_own_copies != update) {
      if (HasSucceeded(Run(GitCommand(checkout, from_own_copies)))) return;
      Git(checkout, {"submodule", "--quiet", "sync"});
    }
    Git(checkout, update, "check that its submodules can be fetched without typing a password");
  }

  void RunBuildLine() const {
    if (task_.build.empty()) return;
    const std::string folder = fs::path(task_.checkout) / task_.subfolder;
    if (chdir(folder.c_str()) != 0) {
      throw Error({fmt::format("it has no folder {}: {}", task_.subfolder, SystemMessage(errno))});
    }
    setenv("PWD", folder.c_str(), 1);
    setenv("BENCHWATCH_COMMIT", task_.commit.c_str(), 1);
    for (const char* name :
         {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
      if (task_.in_background) setenv(name, "-1", 1);
    }
    Check("the build", Run({"/bin/sh", "-c", task_.build}), "");
  }

  static Words GitCommand(const std::string& folder, const Words& arguments) {
    Words words{"git", "-C", folder, "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
  }

  std::string Git(const std::string& folder, const Words& arguments,
                  const char* remedy = "") const {
    const jobs::ProgramRun run = Run(GitCommand(folder, arguments));
    Check("git", run, remedy);
    return run.output;
  }

  // It is ended as soon as the cache is found to be over its limit.
  [[nodiscard]] jobs::ProgramRun Run(const Words& words) const {
    jobs::ProgramRun run = jobs::RunUserProgram(words, /*keep_output=*/false,
                                                [this] { cache_.MakeRoomFor(growing_); });
    if (run.excess) throw Error(*run.excess);
    return run;
  }

  static void Check(const char* what, const jobs::ProgramRun& run, const char* remedy) {
    if (HasSucceeded(run)) return;
    // Ninja prints a compiler's errors to stdout, and make to stderr.
    Words lines = Split(run.output + "\n" + run.error_tail, "\r\n");
    constexpr std::ptrdiff_t kShownLines = 8;
    if (std::ssize(lines) > kShownLines) lines.erase(lines.begin(), lines.end() - kShownLines);
    throw Error({fmt::format("{} {}{}{}", what, ToString(run.ending), lines.empty() ? "" : ": ",
                             Join(lines, " | ")),
                 remedy});
  }

  const RepositoryTask& task_;
  BuildCache cache_;
  std::string growing_;
};

}  // namespace

void RunRepositoryTask(const RepositoryTask& task,
                       const std::function<void(const RepositoryReply&)>& report) {
  PrepareProcess(task);
  RepositoryReply reply;
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      std::string message = error.what();
      message.resize(std::min(message.size(), message.rfind("\n  fix: ")));
      reply.problem = {Printable(WithoutCredentials(message, task.url)), error.problem().remedy};
    }
  };
  attempt([&] {
    const TaskRun run(task);
    attempt([&] {
      if (task.kind == RepositoryTask::Kind::kFetch) return run.Fetch(reply);
      if (task.kind == RepositoryTask::Kind::kListLine) return run.List(reply);
      report({.facts = Checkout(task.repository).Facts(task.commit)});
      run.Build();
    });
    reply.cached = run.cache().FinishedEntries();
  });
  report(reply);
}

}  // namespace benchwatch::worker
