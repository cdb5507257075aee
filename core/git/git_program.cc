#include "core/git/git_program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>

#include "core/base/error.h"
#include "core/base/time_text.h"
#include "core/os/spawner.h"

namespace benchwatch {
namespace {

// The status with which `env` says that it found no such program.
constexpr int kNoSuchProgram = 127;
constexpr const char* kInstallGit = "install git, or add its folder to PATH";

std::vector<std::string> GitCommand(const std::string& folder,
                                    const std::vector<std::string>& arguments) {
  std::vector<std::string> words{"/usr/bin/env"};
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    words.insert(words.end(), {"-u", name});
  }
  // A file system monitor would be a process that outlives git.
  words.insert(words.end(), {"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "git",
                             "-c", "core.fsmonitor=", "-C", folder});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

// Reads both pipes to their ends. Returns false if `timeout` passes first.
bool ReadToEnd(Descriptor& output, Descriptor& errors, Duration timeout, GitOutput& result) {
  constexpr int kPollMilliseconds = 100;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (output || errors) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::array<pollfd, 2> sources{{{output.get(), POLLIN, 0}, {errors.get(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), kPollMilliseconds);
    ReadWaiting(output, result.output);
    ReadWaiting(errors, result.errors);
    KeepTail(result.errors);
  }
  return true;
}

}  // namespace

GitOutput RunGit(const std::string& folder, const std::vector<std::string>& arguments,
                 Duration timeout) {
  Pipe output = MakePipe();
  Pipe errors = MakePipe();
  Spawner spawner;
  spawner.Open(STDIN_FILENO, "/dev/null", O_RDONLY);
  spawner.Copy(output.write_end.get(), STDOUT_FILENO);
  spawner.Copy(errors.write_end.get(), STDERR_FILENO);
  const pid_t pid = spawner.Spawn(GitCommand(folder, arguments), kInstallGit);
  output.write_end = Descriptor();
  errors.write_end = Descriptor();

  GitOutput result;
  const bool has_ended = ReadToEnd(output.read_end, errors.read_end, timeout, result);
  if (!has_ended) kill(-pid, SIGKILL);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  if (!has_ended) {
    throw Error(folder, {fmt::format("git has not answered in {}", FormatDuration(timeout)),
                         "check the disk or the server that holds the repository"});
  }
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (result.status == kNoSuchProgram) throw Error({"the git program is not found", kInstallGit});
  return result;
}

}  // namespace benchwatch
