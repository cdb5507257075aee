#include "core/jobspec/command_spec.h"

#include "core/base/text.h"
#include "core/jobspec/output_keys.h"

namespace benchwatch {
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

// The worker gets the job as JSON, and the system takes text up to its first zero byte.
void CheckIsText(const Settings& settings) {
  for (const JobKey& key : CommandKeys()) {
    const std::string text = Join(settings.List(key.name), " ");
    if (IsUtf8(text) && text.find('\0') == std::string::npos) continue;
    throw settings.Mistake(key.name,
                           {"this is not UTF-8 text", "put it in a script, and run that"});
  }
}

}  // namespace

std::vector<JobKey> CommandKeys() {
  return {
      {.name = "command",
       .value = "WORD",
       .help = "The program and its arguments, after --",
       .is_list = true},
      {"shell", "LINE", "A line for /bin/sh, in place of a program"},
      {.name = "env", .value = "NAME=VALUE", .help = "A variable for the program", .is_list = true},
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
      {"checkout", "DIR", "A git checkout to take the commit from"},
      {"commit", "HASH", "The commit, if there is no checkout"},
      {"branch", "NAME", "The branch (the main branch)"},
      {"iterations", "N", "Timed runs, one sample each (5)"},
      {"warmups", "N", "Runs before them that do not count (1; 0 when reading)"},
      {"outside_processes", "N",
       "Its processes on each GPU that are not its children, as with docker run (0)"}};
}

CommandSpec ReadCommandSpec(const Settings& settings, std::string& /*snapshot*/) {
  constexpr int kMostRuns = 100'000;
  CheckIsText(settings);
  const auto text = [&settings](const char* key) { return settings.Text(key).value_or(""); };
  CommandSpec spec{.arguments = ReadArguments(settings),
                   .environment = ReadPairs(settings, "env"),
                   .folder = text("folder"),
                   .read = text("read"),
                   .benchmark = text("benchmark"),
                   .params = ReadPairs(settings, "param"),
                   .regex = ReadValuePattern(settings, "regex"),
                   .unit = text("unit"),
                   .better = ReadBetter(settings, "better"),
                   .checkout = text("checkout"),
                   .commit = text("commit"),
                   .branch = text("branch")};
  if (spec.regex && spec.read.empty()) spec.read = kStandardOutput;
  const bool timed = spec.read.empty();
  for (const std::string key : {"unit", "better", "iterations"}) {
    if (!settings.Has(key) || timed == (key == "iterations")) continue;
    throw settings.Mistake(
        key, {key + " does not apply to a program that is " + (timed ? "timed" : "read"),
              timed ? "leave it out, or set read or regex" : "leave it out"});
  }
  if (!spec.checkout.empty() && !spec.commit.empty()) {
    throw settings.Mistake("commit", {"there is a checkout as well", "give one or the other"});
  }
  spec.iterations = settings.Integer("iterations", 1, kMostRuns).value_or(timed ? 5 : 1);
  spec.warmups = settings.Integer("warmups", 0, kMostRuns).value_or(timed ? 1 : 0);
  spec.outside_processes = settings.Integer("outside_processes", 0, 1000).value_or(0);
  if (spec.benchmark.empty()) {
    spec.benchmark = Printable(settings.Text("shell").value_or(ShellLine(spec.arguments)));
  }
  if (const auto fault =
          FindFault({.key = {spec.benchmark, spec.params}, .outcome = Outcome::kFailed})) {
    throw settings.Mistake("benchmark",
                           {fault->cause, "give a short name with benchmark, and few params"});
  }
  return spec;
}

std::vector<Step> Steps(const CommandSpec& spec, const Site& site) {
  const bool timed = spec.read.empty();
  return {{.results = {{.key = {.benchmark = spec.benchmark,
                                .params = spec.params,
                                .metric = timed ? "time" : "exit status",
                                .device = site.device.id,
                                .branch = spec.branch},
                        .unit = timed ? "ms" : "",
                        .better = Better::kLower,
                        .commit = spec.commit}}}};
}

}  // namespace benchwatch
