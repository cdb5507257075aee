#pragma once

// The parts from which ways of running a program are made.

#include <spawn.h>

#include <string>
#include <vector>

#include "core/os/descriptor.h"
#include "core/os/files.h"

namespace benchwatch {

// Tells a child which process started it.
inline constexpr const char* kParentVariable = "BENCHWATCH_PARENT";

struct Pipe {
  Descriptor read_end;  // Does not block.
  Descriptor write_end;
};

// Throws Error.
Pipe MakePipe();

// Appends up to a pipe's worth of what is waiting, and closes `source` at its end.
void ReadWaiting(Descriptor& source, std::string& text);

// Drops all but the last 2 KiB.
void KeepTail(std::string& text);

// Starts a program in a process group of its own, with default signal handling. It uses posix_spawn
// rather than fork, which a process that uses gRPC may not call.
class Spawner {
 public:
  Spawner();
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner();

  // These set up the child's descriptor `target`.
  void Open(int target, const std::string& path, int flags);
  void Copy(int source, int target);

  // A program without a slash is looked for in PATH. Throws Error, with `remedy`, if it cannot
  // start.
  pid_t Spawn(const std::vector<std::string>& arguments, const std::string& remedy);

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

// Sends SIGKILL to every process under `root`, whatever its group or session. Orphans are found
// only if `root` is a subreaper.
void KillDescendants(pid_t root);

// The same with any signal.
void SignalDescendants(pid_t root, int signal);

}  // namespace benchwatch
