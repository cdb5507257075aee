#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/os/descriptor.h"
#include "core/os/files.h"

namespace benchwatch {

// A child writes its reports to this descriptor, where no library's chatter can mix with them.
inline constexpr int kReportDescriptor = 3;
// This is twice the size of the largest result that can be stored.
inline constexpr std::size_t kLongestReport = 16U << 20U;

// A child that survives SIGKILL for this long is stuck, most likely in a driver.
inline constexpr Duration kKillTimeout = std::chrono::seconds(5);

struct Ending {
  int exit_code = 0;  // Meaningful if `signal` is 0.
  int signal = 0;
};

// "exited with status 3", "was killed by signal 11 (Segmentation fault)".
std::string ToString(const Ending& ending);

// A program running in a process group of its own. The whole group is killed when this object
// ends. Not thread-safe.
class ChildProcess {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  enum class Output {
    kShared,    // Goes where ours goes.
    kToFile,    // Is appended to `Options::file`.
    kKeepTail,  // Is read by ReadPipes and Wait; see output_tail().
  };
  struct Options {
    Output output = Output::kShared;
    std::string file;
    std::string input;  // All that it can read on stdin.
  };

  // `arguments[0]` is the program's path; no shell is involved. Throws Error if it cannot start.
  ChildProcess(const std::vector<std::string>& arguments, const Options& options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // The pipes that ReadPipes reads and that are still open, for an event loop to wait on.
  [[nodiscard]] std::vector<int> OpenPipes() const;

  // Reads what is waiting in the pipes, without blocking. What the child has written to its report
  // descriptor is appended to `reports`.
  void ReadPipes(std::string& reports);

  // False once ReadPipes has found the report descriptor closed.
  [[nodiscard]] bool can_report() const { return static_cast<bool>(reports_); }

  // Nothing if the child is still running after `timeout`.
  std::optional<Ending> Wait(Duration timeout);

  // Sends SIGTERM, and kills the child if it has not ended after `grace`.
  std::optional<Ending> Terminate(Duration grace);

  // Sends SIGKILL to the child and all its descendants, and does not wait.
  void SendKill();

  // The same, and waits. Nothing if the child is still running after kKillTimeout.
  std::optional<Ending> Kill();

  [[nodiscard]] pid_t id() const { return pid_; }

  // The last 2 KiB of stdout and stderr.
  [[nodiscard]] const std::string& output_tail() const { return output_tail_; }

 private:
  void KeepOutput();

  pid_t pid_ = 0;
  std::optional<Ending> ending_;
  bool killed_ = false;
  Descriptor reports_;
  Descriptor output_;
  std::string output_tail_;
};

// If a ChildProcess started this process, asks for SIGTERM when the thread that did so ends, so
// that a killed parent leaves nothing behind.
void EndWithParent();

}  // namespace benchwatch
