#include "core/os/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/base/error.h"
#include "core/os/environment.h"
#include "core/os/spawner.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

}  // namespace

std::string ToString(const Ending& ending) {
  if (ending.signal == 0) return fmt::format("exited with status {}", ending.exit_code);
  return fmt::format("was killed by signal {} ({})", ending.signal, strsignal(ending.signal));
}

ChildProcess::ChildProcess(const std::vector<std::string>& arguments, const Options& options) {
  Spawner spawner;
  const Descriptor input(memfd_create("input", MFD_CLOEXEC));
  WriteAll(input.get(), options.input, "a child's input");
  lseek(input.get(), 0, SEEK_SET);
  spawner.Copy(input.get(), STDIN_FILENO);
  Pipe output;
  if (options.output == Output::kKeepTail) {
    output = MakePipe();
    spawner.Copy(output.write_end.get(), STDOUT_FILENO);
  } else if (options.output == Output::kToFile) {
    spawner.Open(STDOUT_FILENO, options.file, O_WRONLY | O_CREAT | O_APPEND);
  }
  if (options.output != Output::kShared) spawner.Copy(STDOUT_FILENO, STDERR_FILENO);
  Pipe reports = MakePipe();
  spawner.Copy(reports.write_end.get(), kReportDescriptor);
  pid_ = spawner.Spawn(arguments,
                       "install the daemon and the agent too, in the same folder as this program");
  reports_ = std::move(reports.read_end);
  output_ = std::move(output.read_end);
}

ChildProcess::~ChildProcess() {
  if (!killed_) Kill();
}

std::optional<std::string> ChildProcess::TakeLine(std::string& received) {
  const std::size_t end = received.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = received.substr(0, end);
  received.erase(0, end + 1);
  return line;
}

ChildProcess::Report ChildProcess::ReadReport(Deadline deadline, const std::stop_token& stop,
                                              Splitter take) {
  const Descriptor stopped(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&stopped] { eventfd_write(stopped.get(), 1); });
  while (true) {
    if (auto report = take(unread_)) return {Event::kLine, std::move(*report)};
    if (unread_.size() > kLongestReport) return {Event::kLineTooLong};
    if (stop.stop_requested()) return {Event::kStopped};
    if (!reports_) return {Event::kClosed};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Steady::now());
    if (left <= 0ms) return {Event::kDeadline};

    std::array<pollfd, 3> sources{
        {{reports_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}, {stopped.get(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), static_cast<int>(std::min(left, 60'000ms).count()));
    ReadWaiting(reports_, unread_);
    KeepOutput();
  }
}

void ChildProcess::KeepOutput() {
  ReadWaiting(output_, output_tail_);
  KeepTail(output_tail_);
}

std::optional<Ending> ChildProcess::Wait(Duration patience) {
  const Deadline deadline = Steady::now() + patience;
  while (!ending_) {
    // The child is left unreaped until its group is killed, so that the id cannot be reused.
    siginfo_t info{};
    waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT);
    KeepOutput();
    if (info.si_pid != 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
      ending_ = info.si_code == CLD_EXITED ? Ending{.exit_code = info.si_status}
                                           : Ending{.signal = info.si_status};
    } else if (Steady::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(2ms);
    }
  }
  return ending_;
}

std::optional<Ending> ChildProcess::Terminate(Duration grace) {
  if (!ending_) kill(pid_, SIGTERM);
  return Wait(grace) ? ending_ : Kill();
}

std::optional<Ending> ChildProcess::Kill() {
  if (!ending_) {
    kill(pid_, SIGSTOP);  // So that it starts no more, and still takes in their orphans.
    KillDescendants(pid_);
    kill(-pid_, SIGKILL);
  }
  killed_ = true;
  return Wait(5s);
}

void EndWithParent() {
  const auto parent = EnvironmentVariable(kParentVariable);
  if (!parent) return;
  unsetenv(kParentVariable);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // The parent may have gone before the request was made.
  if (const auto pid = static_cast<pid_t>(std::strtol(parent->c_str(), nullptr, 10));
      pid > 0 && kill(pid, 0) != 0 && errno == ESRCH) {
    std::raise(SIGTERM);
  }
}

}  // namespace benchwatch
