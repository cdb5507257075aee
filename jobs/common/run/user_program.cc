#include "jobs/common/run/user_program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "core/os/descriptor.h"
#include "core/os/spawner.h"
#include "jobs/common/run/blocked_sigterm.h"

namespace benchwatch::jobs {
namespace {

using Steady = std::chrono::steady_clock;

using namespace std::chrono_literals;

// Only the end of stderr is kept, so this limit is there to stop a program that prints without end.
constexpr std::size_t kMostErrorBytes = 256U << 20U;
constexpr auto kFileCheckInterval = 100ms;

void EndOrphans() {
  if (waitpid(-1, nullptr, WNOHANG) < 0) return;
  KillDescendants(getpid());
  while (waitpid(-1, nullptr, 0) > 0) {
  }
}

// Takes in what a running program prints, and notes in its ProgramRun when that is too much.
class OutputCollector {
 public:
  OutputCollector(ProgramRun& run, bool keep_output) : run_(run), keep_output_(keep_output) {}

  // False if nothing was waiting.
  bool Collect(Pipe& output, Pipe& errors) {
    std::string printed;
    ReadWaiting(output.read_end, printed);
    if (run_.output.size() + printed.size() > kMostOutputBytes) {
      NoteExcess("stdout", kMostOutputBytes, "have it write its results to a file, and read that");
    } else {
      run_.output += printed;
    }
    if (!keep_output_) KeepTail(run_.output);

    std::string error_text;
    ReadWaiting(errors.read_end, error_text);
    // If this worker is killed at its deadline, its parent then still has the program's last
    // errors.
    std::fwrite(error_text.data(), 1, error_text.size(), stderr);
    KeepTail(run_.error_tail += error_text);
    error_bytes_ += error_text.size();
    if (error_bytes_ > kMostErrorBytes)
      NoteExcess("stderr", kMostErrorBytes, "have it log less, or send its log to a file");
    return !printed.empty() || !error_text.empty();
  }

  // A large folder is checked less often, so that checking takes little of the machine's time.
  void CheckFilesIfDue(const std::function<void()>& check_files) {
    const Steady::time_point start = Steady::now();
    if (!check_files || start < next_file_check_) return;
    try {
      check_files();
    } catch (const Error& error) {
      run_.excess = error;
    }
    next_file_check_ =
        start + std::max<Steady::duration>(kFileCheckInterval, 50 * (Steady::now() - start));
  }

 private:
  void NoteExcess(const char* stream, std::size_t limit, const char* remedy) {
    run_.excess = Error({fmt::format("the command printed over the limit of {} MiB of output on {}",
                                     limit >> 20U, stream),
                         remedy});
  }

  ProgramRun& run_;
  bool keep_output_;
  std::size_t error_bytes_ = 0;
  Steady::time_point next_file_check_ = Steady::now() + kFileCheckInterval;
};

}  // namespace

ProgramRun RunUserProgram(const std::vector<std::string>& arguments, bool keep_output,
                          const std::function<void()>& check_files) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGPIPE, SIG_IGN);  // A dead parent must not end us before we have ended the program.
  const BlockedSigterm sigterm;
  Pipe output = MakePipe();
  Pipe errors = MakePipe();
  const Descriptor ended(eventfd(0, EFD_CLOEXEC));
  Spawner spawner;
  spawner.Open(STDIN_FILENO, "/dev/null", O_RDONLY);
  spawner.Copy(output.write_end.get(), STDOUT_FILENO);
  spawner.Copy(errors.write_end.get(), STDERR_FILENO);

  ProgramRun run;
  // Pages are not touched until they are filled, and a string that grew would be copied.
  if (keep_output) run.output.reserve(kMostOutputBytes);
  OutputCollector collector(run, keep_output);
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
                                 {sigterm.descriptor(), POLLIN, 0},
                                 {output.read_end.get(), POLLIN, 0},
                                 {errors.read_end.get(), POLLIN, 0}}};
  while (sources[0].revents == 0 && sources[1].revents == 0 && !run.excess) {
    poll(sources.data(), sources.size(), kFileCheckInterval.count());
    collector.Collect(output, errors);
    collector.CheckFilesIfDue(check_files);
  }
  if (sources[0].revents == 0) KillDescendants(getpid());
  waiter.join();
  EndOrphans();
  while (!run.excess && collector.Collect(output, errors)) {
  }
  return run;
}

}  // namespace benchwatch::jobs
