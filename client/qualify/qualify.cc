#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iterator>
#include <map>

#include "client/admin/local_agent.h"
#include "client/commands.h"
#include "client/common.h"
#include "client/qualify/fabric_check.h"
#include "client/qualify/local_checks.h"
#include "client/qualify/remote_checks.h"
#include "client/selectors.h"
#include "core/analysis/statistics.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/config/config_file.h"
#include "core/import/file_walk.h"
#include "core/json/measurement_json.h"
#include "core/model/selection/host_list.h"
#include "core/os/accounts.h"
#include "core/os/files.h"
#include "core/os/signals.h"
#include "core/qualify/judge.h"
#include "core/report/verdict/verdict_report.h"
#include "core/rpc/daemon_client.h"
#include "core/rpc/qualify_client.h"

namespace benchwatch::client {
namespace {

using namespace std::chrono_literals;

// Throws InputError if `key` is given together with one of `others`.
void RefuseBeside(const Settings& flags, const char* key, std::initializer_list<const char*> others,
                  const char* because) {
  for (const char* other : others) {
    if (!flags.Has(key) || !flags.Has(other)) continue;
    throw flags.Mistake(other,
                        {fmt::format("this cannot go with {}, {}", flags.PlaceOf(key), because),
                         "leave out one of the two"});
  }
}

bool SelectsHosts(const Settings& flags) {
  return flags.Has("host") || flags.Has("label") || flags.Has("model");
}

// The selected hosts as one list, which is all that an order takes.
std::string ListSelectedHosts(const Address& daemon, const Selector& selector) {
  if (!NeedsNewDaemon(selector)) return selector.hosts;
  const std::vector<std::string> hosts = DaemonClient(daemon).SelectHosts(selector);
  if (!hosts.empty()) return HostListOf(hosts);
  throw InputError(
      {"no host matches " + ToString(selector), "`benchwatch status` lists the hosts"});
}

void CheckQualifyFlags(const Settings& flags) {
  RefuseBeside(flags, "from",
               {"level", "burn_in", "device", "host", "label", "model", "save", "agent_socket"},
               "which measures nothing");
  for (const char* key : {"host", "label", "model"}) {
    RefuseBeside(flags, key, {"peers", "config", "device", "save", "agent_socket"},
                 "since agents then measure and the daemon judges");
  }
  RefuseBeside(flags, "last", {"level", "burn_in", "gpus", "wait"}, "which measures nothing");
  for (const char* key : {"last", "wait"}) {
    if (flags.Has(key) && !SelectsHosts(flags)) {
      throw flags.Mistake(key, {"this is only for agents' hosts", "name them with --host"});
    }
  }
  if (const auto hosts = flags.Text("host"); hosts && (hosts->empty() || !IsUtf8(*hosts))) {
    throw flags.Mistake(
        "host", {"this does not name a host", "write a name, or a pattern such as 'rack3-*'"});
  }
}

// A file that cannot be written is refused before any work.
void CheckWritable(const Settings& flags, const char* key) {
  const auto path = flags.Text(key);
  if (!path) return;
  std::error_code ignored;
  const std::filesystem::path file = AbsolutePath(*path);
  const std::filesystem::path tested = exists(file, ignored) ? file : file.parent_path();
  const int code = access(tested.c_str(), W_OK) != 0 ? errno : 0;
  if (code == 0 && !IsFolder(*path)) return;
  throw InputError(*path, {"cannot write this file: " + SystemMessage(code != 0 ? code : EISDIR),
                           "name a file in a folder that you may write to"});
}

// Throws InputError if any file is bad, since a verdict on the others might be a false all-clear.
std::vector<Measurement> ReadResultsUnder(const Settings& flags, const char* key) {
  std::vector<Measurement> results;
  if (!flags.Has(key)) return results;
  const ExitStatus status = ForEachResultFile(
      flags.List(key), {}, [&results](const std::string& /*path*/, std::vector<ReadResult> read) {
        for (ReadResult& result : read) results.push_back(std::move(result.measurement));
      });
  if (status != ExitStatus::kFine || results.empty()) {
    throw flags.Mistake(key, {"not all of these results can be read, so there is no verdict",
                              "give files or folders of result lines"});
  }
  return results;
}

// One small result for each series, which is all that the daemon needs.
std::vector<Measurement> OnePerSeries(const std::vector<Measurement>& results) {
  std::map<SeriesKey, Measurement> latest;
  for (const Measurement& result : results) {
    const bool counts =
        result.outcome == Outcome::kOk && !result.samples.empty() && !result.excluded;
    Measurement& kept =
        latest.try_emplace(result.key, Measurement{.key = result.key}).first->second;
    if (!counts || (!kept.samples.empty() && result.time < kept.time)) continue;
    kept.unit = result.unit;
    kept.time = result.time;
    kept.samples = {Median(result.samples)};
    kept.environment = result.environment;
  }
  std::vector<Measurement> all;
  all.reserve(latest.size());
  for (auto& [key, result] : latest) all.push_back(std::move(result));
  return all;
}

bool AnyCardWasJudgedBy(const HostVerdict& host, const char* basis) {
  return std::ranges::any_of(host.devices, [basis](const DeviceVerdict& device) {
    return std::ranges::count(device.judged_against, basis) > 0;
  });
}

// Judges results here, with what the flags and a daemon, if there is one, can add.
class LocalJudge {
 public:
  // Reads every file, and throws InputError for a bad one.
  explicit LocalJudge(const Settings& flags)
      : flags_(flags), peers_(ReadResultsUnder(flags, "peers")) {
    if (const auto path = flags.Text("config")) {
      const Settings file = ReadConfigFile(*path);
      rules_.emplace(file.Table("detection"), file.Tables("rule"));
    }
    try {
      daemon_ = FindDaemon(flags);
    } catch (const Error&) {
      if (ChosenAddress(flags)) throw;
      daemon_.reset();  // None was named, and none is needed.
    }
  }

  void Gather(const std::vector<Measurement>& results) {
    constexpr std::size_t kInOneCall = 1000;
    const std::vector<Measurement> asked = OnePerSeries(results);
    try {
      for (std::size_t first = 0; daemon_ && first < asked.size(); first += kInOneCall) {
        References more = GetReferences(
            *daemon_, std::span(asked).subspan(first, std::min(kInOneCall, asked.size() - first)));
        std::ranges::move(more.peers, std::back_inserter(references_.peers));
        std::ranges::move(more.rules, std::back_inserter(references_.rules));
        std::ranges::move(more.expected, std::back_inserter(references_.expected));
      }
    } catch (const Error& error) {
      daemon_failure_ = error.problem();
    }
    if (flags_.Has("peers")) references_.peers = std::move(peers_);
    if (rules_) references_.rules = RulesFor(results, *rules_);
  }

  [[nodiscard]] std::optional<int> ExpectedCount() const {
    if (references_.expected.empty() || references_.expected.front().gpus.empty())
      return std::nullopt;
    return CountCards(references_.expected.front().gpus);
  }

  [[nodiscard]] std::vector<HostVerdict> Judge(const std::vector<Measurement>& results,
                                               std::optional<int> gpus) const {
    std::vector<HostVerdict> hosts = Qualify(results, references_, gpus);
    for (HostVerdict& host : hosts) {
      if (rules_ && !AnyCardWasJudgedBy(host, kRulesBasis)) {
        host.notes.emplace_back("No limit in --config applies to this host's results.");
      }
      if (flags_.Has("peers") && !AnyCardWasJudgedBy(host, kPeersBasis)) {
        host.notes.emplace_back("--peers holds no other device that is like this host's.");
      }
      if (const std::optional<Problem> doubt = DoubtWithoutDaemon(host, gpus.has_value())) {
        AddDoubt(host, *doubt);
      } else if (daemon_failure_) {
        host.notes.push_back(fmt::format("The daemon was not used: {}.", daemon_failure_->cause));
      } else if (!daemon_) {
        host.notes.emplace_back("No daemon was found, so its peers and rules were not used.");
      }
    }
    return hosts;
  }

  void AddFabric(HostVerdict& host, const std::stop_token& stop) const {
    if (!daemon_ || daemon_failure_ || flags_.Has("device")) return;
    ProgressLine progress(flags_.Has("json"));
    AddFabricCheck(*daemon_, host, progress, stop);
  }

  void Store(HostVerdict& host) const {
    try {
      if (daemon_ && !daemon_failure_) SaveVerdict(*daemon_, host);
    } catch (const Error& error) {
      host.notes.push_back(fmt::format("The verdict was not stored: {}.", error.problem().cause));
    }
  }

 private:
  // What keeps `host` from passing, if the daemon that the user has named did not answer.
  [[nodiscard]] std::optional<Problem> DoubtWithoutDaemon(const HostVerdict& host,
                                                          bool knows_count) const {
    if (!daemon_failure_ || !ChosenAddress(flags_) || host.verdict != Verdict::kPass ||
        host.devices.front().device == kCpuDevice) {
      return std::nullopt;
    }
    if (!knows_count && !flags_.Has("from")) {
      return Problem{"the daemon did not say how many cards to expect: " + daemon_failure_->cause,
                     "Mend the link to the daemon, or give the number with --gpus."};
    }
    if (flags_.Has("peers") || AnyCardWasJudgedBy(host, kSiblingsBasis) ||
        AnyCardWasJudgedBy(host, kRulesBasis)) {
      return std::nullopt;
    }
    return Problem{"the daemon did not give its peers and rules: " + daemon_failure_->cause,
                   "Mend the link to the daemon, or give --peers or --config."};
  }

  const Settings& flags_;
  std::vector<Measurement> peers_;
  std::optional<Rules> rules_;
  std::optional<Address> daemon_;
  std::optional<Problem> daemon_failure_;
  References references_;
};

// What every way of qualifying reads from the flags.
struct QualifyRequest {
  explicit QualifyRequest(const Settings& flags)
      : level(flags.Choice("level", {"quick", "standard"}) == "standard" ? jobs::Level::kStandard
                                                                         : jobs::Level::kQuick),
        burn_in(flags.Time("burn_in", 1s).value_or(0s)),
        wait(flags.Time("wait", 1s)),
        gpus(flags.Integer("gpus", 0, 1024)) {}

  jobs::Level level;
  Duration burn_in;
  std::optional<Duration> wait;
  std::optional<int> gpus;
  std::string id = "qualify-" + RandomId().substr(0, 10);
};

std::vector<HostVerdict> QualifyFiles(const Settings& flags, const QualifyRequest& request) {
  const std::vector<Measurement> results = ReadResultsUnder(flags, "from");
  LocalJudge judge(flags);
  judge.Gather(results);
  return judge.Judge(results, request.gpus);
}

std::vector<HostVerdict> QualifyThisMachine(const Settings& flags, const QualifyRequest& request) {
  const StopSignals signals;
  LocalJudge judge(flags);
  LocalResults local;
  {
    ProgressLine progress(flags.Has("json"));
    local = RunLocalChecks(flags, request.level, request.burn_in, progress, signals.token());
  }
  judge.Gather(local.results);
  std::optional<int> gpus = request.gpus;
  if (!gpus) gpus = local.is_partial ? local.cards : judge.ExpectedCount();
  std::string lines;
  for (Measurement& result : local.results) {
    if (result.id.empty()) result.id = RandomId();
    result.run = request.id;
    if (gpus) result.telemetry[kExpectedGpus] = *gpus;
    if (flags.Has("save")) lines += ToJson(result).Dump() + "\n";
  }
  std::vector<HostVerdict> hosts = judge.Judge(local.results, gpus);
  HostVerdict& host = hosts.at(0);
  host.id = request.id;
  host.level = ToString(request.level);
  host.why = "run on the machine by " + Printable(UserName());
  host.notes.insert(host.notes.begin(), local.notes.begin(), local.notes.end());
  judge.AddFabric(host, signals.token());
  judge.Store(host);
  try {
    if (const auto path = flags.Text("save")) WriteFile(*path, lines);
  } catch (const Error& error) {
    Complain(error);  // The verdict is still worth having.
  }
  return hosts;
}

std::vector<HostVerdict> QualifyHosts(const Settings& flags, const QualifyRequest& request) {
  const StopSignals signals;
  const Selector selector = ReadSelector(flags);
  const Address daemon = FindDaemon(flags);
  const std::string hosts = ListSelectedHosts(daemon, selector);
  if (flags.Has("last")) {
    std::vector<HostVerdict> verdicts = ListVerdicts(daemon, hosts, "", /*with_devices=*/true);
    if (!verdicts.empty()) return verdicts;
    throw Error(
        {fmt::format("no host that matches \"{}\" has a verdict", hosts), "leave out --last"});
  }
  // An agent checks one GPU at a time, and each round of a burn-in has pauses.
  const Duration usual_wait = 15min + request.burn_in + request.burn_in / 4;
  const CheckOrder order{.id = request.id,
                         .level = ToString(request.level),
                         .burn_in = request.burn_in,
                         .remaining = request.wait.value_or(usual_wait)};
  if (order.remaining <= order.burn_in) {
    throw flags.Mistake("wait", {"the burn-in alone takes that long", "raise --wait"});
  }
  ProgressLine progress(flags.Has("json"));
  return RunRemoteChecks(daemon, hosts, order, request.gpus, progress, signals.token());
}

ExitStatus RunQualify(const Settings& flags) {
  CheckQualifyFlags(flags);
  const QualifyRequest request(flags);
  for (const char* key : {"html", "save"}) CheckWritable(flags, key);
  auto* qualify = flags.Has("from") ? QualifyFiles : QualifyThisMachine;
  if (SelectsHosts(flags)) qualify = QualifyHosts;
  const std::vector<HostVerdict> hosts = qualify(flags, request);
  flags.Has("json") ? PrintJson(VerdictsToJson(hosts))
                    : Print(RenderVerdicts(hosts, flags.Has("verbose")));
  const Verdict verdict = OverallVerdict(hosts);
  ExitStatus status = verdict == Verdict::kFail ? ExitStatus::kFinding : ExitStatus::kNoVerdict;
  if (verdict == Verdict::kPass) status = ExitStatus::kFine;
  try {
    if (const auto path = flags.Text("html")) WriteFile(*path, RenderVerdictPage(hosts));
  } catch (const Error& error) {
    status = MoreUrgent(status, Complain(error));
  }
  return status;
}

}  // namespace

Command QualifyCommand() {
  return {
      .name = "qualify",
      .summary =
          "Check a new, repaired or suspect machine, and give each card pass, fail or unknown",
      .examples = {"benchwatch qualify --gpus 8",
                   "benchwatch qualify --level standard --burn-in 30m --html report.html",
                   "benchwatch qualify --host 'rack3-*'",
                   "benchwatch qualify --from new.jsonl --peers others/"},
      .options =
          {{"--level", "LEVEL", "quick, about 15 s for one GPU, or standard, about 2m (quick)"},
           {"--burn-in", "TIME", "Then repeat the deep checks under full load for this long"},
           {"--gpus", "N", "How many cards there must be (as many as the daemon knows)"},
           {"--device", "LIST", "Only these GPUs, by number or id, or cpu for the host"},
           Repeatable({"--peers", "PATH", "Other machines' results, in place of the daemon's"}),
           {"--config", "FILE", "A file of [[rule]] limits, in place of the daemon's"},
           Repeatable({"--from", "PATH", "Judge these results, and measure nothing"}),
           {"--host", "HOSTS",
            "Have the agents of these hosts do it: n1,n2 or 'gpu[01-12]' or 'r3-*'"},
           Repeatable({"--label", "NAME=VALUE", "The same, for the hosts with this label"}),
           {"--model", "MODEL", "The same, for the hosts that have a device of this model"},
           {"--wait", "TIME", "How long agents have, also to become idle (15m and the burn-in)"},
           {"--last", "", "With --host, give the latest stored verdicts, and measure nothing"},
           {"--save", "FILE", "Write the result lines, for --from and --peers"},
           {"--html", "FILE", "Write the verdict as one page, to send to a vendor"},
           {"--verbose", "", "List every check, with what it was compared with"},
           AgentSocketOption(),
           JsonOption()},
      .run = RunQualify};
}

}  // namespace benchwatch::client
