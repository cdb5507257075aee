#include "client/slurm/cluster.h"

#include <fmt/core.h>

#include <chrono>
#include <set>
#include <string_view>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/os/environment.h"
#include "core/os/process.h"
#include "core/os/spawner.h"
#include "core/os/temporary_folder.h"

namespace benchwatch::client {
namespace {

// Slurm ends its health check after a minute.
constexpr Duration kSlurmTimeout = std::chrono::seconds(45);
constexpr int kCommandNotFound = 127;

// Removes the first word from `line`, and returns it.
std::string TakeFirstWord(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line = Trim(line.substr(word.size()));
  return std::string(word);
}

SlurmNode ParseStateAndReason(std::string_view line) {
  SlurmNode node{.state = TakeFirstWord(line)};
  if (line != "none") node.reason = line;
  return node;
}

}  // namespace

std::string LocalNodeName() {
  const std::string host = HostName();
  return EnvironmentVariable("SLURMD_NODENAME").value_or(host.substr(0, host.find('.')));
}

std::vector<std::string> CallSlurm(const std::vector<std::string>& command) {
  const std::string& program = command.front();
  // sbatch hands its environment to the job, which must neither end with us nor hold a token.
  // The other variables are filters from an admin's profile, which would hide nodes and jobs.
  std::vector<std::string> arguments{"/usr/bin/env"};
  for (const char* name : {kParentVariable, "BENCHWATCH_TOKEN", "SINFO_PARTITION",
                           "SQUEUE_PARTITION", "SQUEUE_STATES", "SQUEUE_ACCOUNT", "SQUEUE_QOS"}) {
    arguments.insert(arguments.end(), {"-u", name});
  }
  arguments.insert(arguments.end(), command.begin(), command.end());
  const TemporaryFolder folder;
  ChildProcess process(arguments, {ChildProcess::Output::kToFile, folder.File("output")});
  const auto ending = process.Wait(kSlurmTimeout);
  if (!ending) throw Error({program + " has not answered", "see whether slurmctld is running"});
  if (ending->exit_code == kCommandNotFound) {
    throw Error({"cannot run " + program, "add the folder of Slurm's commands to PATH"});
  }
  std::vector<std::string> lines = Split(ReadBytes(folder.File("output")), "\n");
  if (ending->signal != 0 || ending->exit_code != 0) {
    throw Error(
        {fmt::format("{} {}: {}", program, ToString(*ending), Printable(Join(lines, "; ")))});
  }
  std::erase_if(lines, [&](const std::string& line) { return line.starts_with(program + ": "); });
  return lines;
}

SlurmNode ReadNode(const std::string& name) {
  const std::vector<std::string> lines =
      CallSlurm({"sinfo", "-h", "-a", "-n", name, "-o", "%t %E"});
  // A partition that lacks the node may be listed too, with this state.
  for (const std::string& line : lines) {
    if (!line.starts_with("n/a")) return ParseStateAndReason(line);
  }
  throw Error({fmt::format("no partition of Slurm has a node \"{}\"", Printable(name)),
               "set SLURMD_NODENAME to this machine's name in Slurm"});
}

std::vector<SlurmNode> ReadAllNodes() {
  std::set<std::string> names;
  std::vector<SlurmNode> nodes;
  for (const std::string& line : CallSlurm({"sinfo", "-h", "-a", "-N", "-o", "%N %t %E"})) {
    std::string_view rest = line;
    if (names.insert(TakeFirstWord(rest)).second) nodes.push_back(ParseStateAndReason(rest));
  }
  return nodes;
}

}  // namespace benchwatch::client
