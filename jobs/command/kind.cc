#include "jobs/command/kind.h"

#include "core/base/text.h"
#include "core/job/output_keys.h"

namespace benchwatch::jobs::command {
namespace {

std::vector<std::string> ReadArguments(const Settings& settings) {
  std::vector<std::string> arguments = settings.List("command");
  const auto line = settings.Text("shell");
  if (line && !arguments.empty()) {
    throw settings.Mistake("shell", {"there is a command as well", "give one or the other"});
  }
  if (line) return {"/bin/sh", "-c", *line};
  if (arguments.empty() || arguments.front().empty()) {
    throw settings.Mistake(
        "command",
        {"there is no program to run",
         R"(name it after "--" or, in a config file, as command = ["./bench", "--size", "4096"])"});
  }
  return arguments;
}

std::vector<JobKey> Keys() {
  std::vector<JobKey> keys{
      {.name = "command",
       .value = "WORD",
       .help = "The program and its arguments, after --",
       .is_argument = true,
       .is_list = true},
      {"shell", "LINE", "A line for /bin/sh, in place of a program"},
      {.name = "env",
       .value = "NAME=VALUE",
       .help = "A variable for the program",
       .is_list = true,
       .may_hold_secrets = true},
      {"folder", "DIR", "Where it runs; its other paths start there"},
      {"read", "stdout|PATH", "Read its results from there, rather than time it"},
      {"regex", "PATTERN", "Read any text: each match of (?P<value>...) is a sample"},
      {"unit", "UNIT", "The unit of results that have none"},
      {"better", "lower|higher", "The direction of results that give none"},
      {"benchmark", "NAME", "The name of results that have none (the command)"},
      {.name = "param",
       .value = "NAME=VALUE",
       .help = "A parameter of every result",
       .is_list = true},
      {"checkout", "DIR", "A git checkout to take the commit and its place in history from"},
      {"commit", "HASH", "The commit, if there is no checkout"},
      {"branch", "NAME", "The branch (the main branch)"},
      {"iterations", "N", "Timed runs, one sample each (5)"},
      {"warmups", "N", "Runs before them that do not count (1; 0 when reading)"},
      {"outside_processes", "N",
       "Its processes on each GPU that are not its children, as with docker run (0)"}};
  for (JobKey& key : FollowingKeys()) keys.push_back(std::move(key));
  return keys;
}

// The command is stored as text with each result, and the system ends a word at a zero byte.
void CheckIsText(const Settings& settings) {
  for (const JobKey& key : Keys()) {
    const std::string text = Join(settings.List(key.name), " ");
    if (IsUtf8(text) && text.find('\0') == std::string::npos) continue;
    throw settings.Mistake(key.name,
                           {"this is not UTF-8 text", "put it in a script, and run that"});
  }
}

}  // namespace

JobKind Kind() {
  return {.name = "command",
          .summary = "Time any program, or read the results that it prints or writes",
          .examples = {"-- ./solver --size 4096", "--device cpu -- ./uses-no-gpu",
                       "--read stdout --device 0 -- nvbandwidth --json",
                       "--read out.json --checkout . -- ./bench --benchmark_out=out.json",
                       R"(--regex 'took (?P<value>\S+) (?P<unit>ms)' --shell './train | tail')"},
          .keys = Keys(),
          .read = [](const Settings& settings, std::string& snapshot) {
            CheckIsText(settings);
            return ReadSpec<CommandSpec>(settings, snapshot);
          }};
}

CommandSpec::CommandSpec(const Settings& settings)
    : arguments(ReadArguments(settings)),
      environment(ReadPairs(settings, "env")),
      folder(settings.Text("folder").value_or("")),
      read(settings.Text("read").value_or("")),
      benchmark(settings.Text("benchmark").value_or("")),
      params(ReadPairs(settings, "param")),
      regex(ReadValuePattern(settings, "regex")),
      unit(settings.Text("unit").value_or("")),
      better(ReadBetter(settings, "better")),
      checkout(settings.Text("checkout").value_or("")),
      commit(settings.Text("commit").value_or("")),
      branch(settings.Text("branch").value_or("")),
      repository(ReadFollowing(settings)) {
  constexpr int kMostRuns = 100'000;
  if (regex && read.empty()) read = kStandardOutput;
  const bool timed = read.empty();
  for (const std::string key : {"unit", "better", "iterations"}) {
    if (!settings.Has(key) || timed == (key == "iterations")) continue;
    throw settings.Mistake(
        key, {key + " does not apply to a program that is " + (timed ? "timed" : "read"),
              timed ? "leave it out, or set read or regex" : "leave it out"});
  }
  if (!checkout.empty() && !commit.empty()) {
    throw settings.Mistake("commit", {"there is a checkout as well", "give one or the other"});
  }
  iterations = settings.Integer("iterations", 1, kMostRuns).value_or(timed ? 5 : 1);
  warmups = settings.Integer("warmups", 0, kMostRuns).value_or(timed ? 1 : 0);
  outside_processes = settings.Integer("outside_processes", 0, 1000).value_or(0);
  if (benchmark.empty()) {
    benchmark = Printable(settings.Text("shell").value_or(ShellLine(arguments)));
  }
  if (const auto fault = FindFault({.key = {benchmark, params}, .outcome = Outcome::kFailed})) {
    throw settings.Mistake("benchmark",
                           {fault->cause, "give a short name with benchmark, and few params"});
  }
}

Claims CommandSpec::claims() const {
  // The worker takes on the program's folder and environment, and must hold no GPU of its own.
  return {.devices = DeviceUse::kCpuUnlessChosen,
          .worker = WorkerUse::kOwn,
          .cpus = true,
          .visible_gpus = true,
          .environment = environment,
          .outside_processes = outside_processes};
}

std::vector<Step> CommandSpec::Steps(const Site& site) const {
  const bool timed = read.empty();
  return {{.results = {{.key = {.benchmark = benchmark,
                                .params = params,
                                .metric = timed ? "time" : "exit status",
                                .device = site.device.id,
                                .branch = branch},
                        .unit = timed ? "ms" : "",
                        .better = Better::kLower,
                        .commit = commit}},
           .has_unplanned_results = !timed}};
}

}  // namespace benchwatch::jobs::command
