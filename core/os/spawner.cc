#include "core/os/spawner.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/os/process.h"

namespace benchwatch {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::map<pid_t, std::vector<pid_t>> ChildrenByParent() {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const std::string& name : ListFolder("/proc")) {
    const auto pid = ParseInteger(name);
    const auto stat = pid ? ReadSystemFile("/proc/" + name + "/stat") : std::nullopt;
    if (!pid || !stat) continue;
    // "pid (name) state parent ...", where the name may hold anything.
    const std::vector<std::string> fields = Split(stat->substr(stat->rfind(')') + 1), " ");
    if (fields.size() < 2) continue;
    children[static_cast<pid_t>(ParseInteger(fields[1]).value_or(0))].push_back(
        static_cast<pid_t>(*pid));
  }
  return children;
}

}  // namespace

Pipe MakePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error({.cause = "cannot create a pipe: " + SystemMessage(errno)});
  }
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void ReadWaiting(Descriptor& source, std::string& text) {
  if (source && ReadSome(source, text) == 0) source = Descriptor();
}

void KeepTail(std::string& text) {
  constexpr std::size_t kTailBytes = 2048;
  if (text.size() > kTailBytes) text.erase(0, text.size() - kTailBytes);
}

Spawner::Spawner() {
  posix_spawn_file_actions_init(&actions_);
  posix_spawnattr_init(&attributes_);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes_, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes_, &signals);
  posix_spawnattr_setflags(&attributes_,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

Spawner::~Spawner() {
  posix_spawnattr_destroy(&attributes_);
  posix_spawn_file_actions_destroy(&actions_);
}

void Spawner::Open(int target, const std::string& path, int flags) {
  posix_spawn_file_actions_addopen(&actions_, target, path.c_str(), flags, 0640);
}

void Spawner::Copy(int source, int target) {
  posix_spawn_file_actions_adddup2(&actions_, source, target);
}

pid_t Spawner::Spawn(const std::vector<std::string>& arguments, const std::string& remedy) {
  posix_spawn_file_actions_addclosefrom_np(&actions_, kReportDescriptor + 1);
  std::vector<std::string> environment{fmt::format("{}={}", kParentVariable, getpid())};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    environment.emplace_back(*variable);
  }
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments.front().c_str(), &actions_, &attributes_,
                                 Pointers(arguments).data(), Pointers(environment).data());
  if (error != 0)
    throw Error(arguments.front(), {"cannot be started: " + SystemMessage(error), remedy});
  return pid;
}

void KillDescendants(pid_t root) { SignalDescendants(root, SIGKILL); }

void SignalDescendants(pid_t root, int signal) {
  // A process may fork between being listed and getting the signal, so repeat until none is new.
  std::set<pid_t> reached;
  for (bool found = true; std::exchange(found, false);) {
    auto children = ChildrenByParent();
    for (std::vector<pid_t> pending{root}; !pending.empty();) {
      const auto node = children.extract(pending.back());
      pending.pop_back();
      for (const pid_t child : node ? node.mapped() : std::vector<pid_t>()) {
        pending.push_back(child);
        found = (reached.insert(child).second && kill(child, signal) == 0) || found;
      }
    }
  }
}

}  // namespace benchwatch
