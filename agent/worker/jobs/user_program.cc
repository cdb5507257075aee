#include "agent/worker/jobs/user_program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "core/base/error.h"
#include "core/base/spawner.h"

namespace benchwatch {
namespace {

using Steady = std::chrono::steady_clock;

// Holds back SIGTERM, so that it can be waited for, and lets it take effect at the end.
class HeldTermination {
 public:
  HeldTermination() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    pending_ = Descriptor(signalfd(-1, &signals_, SFD_CLOEXEC));
  }
  HeldTermination(const HeldTermination&) = delete;
  HeldTermination& operator=(const HeldTermination&) = delete;
  ~HeldTermination() { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

  // Readable once the signal has come.
  [[nodiscard]] int descriptor() const { return pending_.get(); }

 private:
  sigset_t signals_{};
  Descriptor pending_;
};

void EndOrphans() {
  if (waitpid(-1, nullptr, WNOHANG) < 0) return;
  KillDescendants(getpid());
  while (waitpid(-1, nullptr, 0) > 0) {
  }
}

// False if nothing was waiting.
bool Collect(Pipe& output, Pipe& errors, bool keep_output, ProgramRun& run) {
  const std::size_t before = run.output.size();
  ReadWaiting(output.read_end, run.output);
  const bool printed = run.output.size() > before;
  if (!keep_output) KeepTail(run.output);
  std::string news;
  ReadWaiting(errors.read_end, news);
  // Whoever kills us at a deadline then still has its last words.
  std::fwrite(news.data(), 1, news.size(), stderr);
  KeepTail(run.error_tail += news);
  return printed || !news.empty();
}

}  // namespace

ProgramRun RunUserProgram(const std::vector<std::string>& arguments, bool keep_output) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGPIPE, SIG_IGN);  // A dead parent must not end us before we have ended the program.
  const HeldTermination termination;
  Pipe output = MakePipe();
  Pipe errors = MakePipe();
  const Descriptor ended(eventfd(0, EFD_CLOEXEC));
  Spawner spawner;
  spawner.Open(STDIN_FILENO, "/dev/null", O_RDONLY);
  spawner.Copy(output.write_end.get(), STDOUT_FILENO);
  spawner.Copy(errors.write_end.get(), STDERR_FILENO);

  ProgramRun run;
  const Steady::time_point start = Steady::now();
  const pid_t pid = spawner.Spawn(
      arguments, "give the program and each argument as a word of its own, or use shell");
  std::thread waiter([&] {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    run.milliseconds = std::chrono::duration<double, std::milli>(Steady::now() - start).count();
    run.ending = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                     : Ending{.exit_code = WEXITSTATUS(status)};
    eventfd_write(ended.get(), 1);
  });
  std::array<pollfd, 4> sources{{{ended.get(), POLLIN, 0},
                                 {termination.descriptor(), POLLIN, 0},
                                 {output.read_end.get(), POLLIN, 0},
                                 {errors.read_end.get(), POLLIN, 0}}};
  while (sources[0].revents == 0 && sources[1].revents == 0 && run.output.size() <= kLargestFile) {
    poll(sources.data(), sources.size(), -1);
    Collect(output, errors, keep_output, run);
  }
  if (sources[0].revents == 0) KillDescendants(getpid());
  waiter.join();
  EndOrphans();
  while (Collect(output, errors, keep_output, run)) {
  }
  if (run.output.size() > kLargestFile) {
    throw Error(
        {"the program printed over 1 GiB", "have it write its results to a file, and read that"});
  }
  return run;
}

}  // namespace benchwatch
