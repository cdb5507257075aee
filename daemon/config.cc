#include "daemon/config.h"

#include <fmt/core.h>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/config/secrets.h"
#include "core/os/environment.h"
#include "core/os/files.h"
#include "daemon/notify/transport.h"
#include "daemon/store/postgres_module.h"
#include "jobs/fleet_entry.h"
#include "jobs/kinds.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

std::optional<Endpoint> ReadEndpoint(const Settings& listen, const char* key, const char* example) {
  const auto text = listen.Text(key);
  if (!text) return std::nullopt;
  if (auto endpoint = ParseEndpoint(*text)) return endpoint;
  throw listen.Mistake(key, {fmt::format("\"{}\" is not an address and a port", *text),
                             fmt::format("write it like \"{}\"", example)});
}

std::optional<Address> ReadAdvertise(const Settings& listen) {
  if (!listen.Has("advertise")) return std::nullopt;
  if (!listen.Has("grpc")) {
    throw listen.Mistake("advertise", {"this daemon does not listen on TCP",
                                       "set grpc = \"0.0.0.0:7411\" too, or leave advertise out"});
  }
  Address list = ReadTcpAddress(listen, "advertise");
  for (const Address& daemon : list.Each()) {
    if (!daemon.endpoint.IsEverywhere() && daemon.endpoint.port != 0) continue;
    throw listen.Mistake("advertise", {"no machine can connect to " + daemon.ToString(),
                                       "give the name and port by which agents reach the daemon"});
  }
  return list;
}

std::string ReadPublicUrl(const Settings& file) {
  std::string url = file.Text("public_url").value_or("");
  while (url.ends_with('/')) url.pop_back();
  if (!file.Has("public_url") ||
      (IsHttpUrl(url) && url.find_first_of("<>|\"?#@") == std::string::npos))
    return url;
  throw file.Mistake("public_url", {"public_url is not the address of a dashboard",
                                    "write it like \"https://lab.example.org:7412\""});
}

void ReadWatching(const Settings& file, ProcessorSettings& settings) {
  const Settings table = file.Table("detection");
  settings.faults = FaultTable(file.Tables("fault"));
  settings.straggler_after = table.Time("straggler_after", 1s).value_or(settings.straggler_after);
  settings.unmeasured_after =
      table.Time("unmeasured_after", 1s).value_or(settings.unmeasured_after);
}

std::string DescribeWatching(const ProcessorSettings& settings) {
  return fmt::format("a straggler after {}, unmeasured after {}\n{}",
                     FormatDuration(settings.straggler_after),
                     FormatDuration(settings.unmeasured_after), settings.faults.Describe());
}

void ReadDetection(const Settings& file, ProcessorSettings& processing) {
  const Settings table = file.Table("detection");
  std::vector<std::string> keys = Rules::DefaultKeys();
  keys.insert(keys.end(), {"confirm", "confirm_spacing", "confirm_within", "silent_after",
                           "overdue_after", "straggler_after", "unmeasured_after"});
  table.AllowOnly(keys);
  ReadWatching(file, processing);
  processing.rules = Rules(table, file.Tables("rule"));
  processing.confirm = table.Switch("confirm").value_or(processing.confirm);
  processing.confirm_spacing =
      table.Time("confirm_spacing", 10ms).value_or(processing.confirm_spacing);
  processing.confirm_within = table.Time("confirm_within", 1s).value_or(processing.confirm_within);
  processing.silent_after = table.Time("silent_after", 30s).value_or(processing.silent_after);
  processing.overdue_after = table.Time("overdue_after", 1min).value_or(processing.overdue_after);
}

void ReadFabric(const Settings& table, ProcessorSettings& processing) {
  table.AllowOnly({"group_by"});
  if (!table.Has("group_by")) return;
  processing.group_labels.clear();
  for (const std::string& label : table.List("group_by")) {
    if (Trim(label).empty() || label.find('=') != std::string::npos) {
      throw table.Mistake("group_by", {fmt::format("\"{}\" is not the name of a label", label),
                                       "write a name from the agents' [labels], such as \"rack\""});
    }
    processing.group_labels.emplace_back(Trim(label));
  }
}

std::optional<std::string> ReadPostgres(const Settings& storage) {
  if (storage.Has("postgres") && storage.Has("postgres_file")) {
    throw storage.Mistake("postgres_file",
                          {"postgres is set too", "leave out postgres or postgres_file"});
  }
  // An error about a missing file would show its name.
  const std::string path = Lower(storage.Text("postgres_file").value_or(""));
  if (path.find("password=") != std::string::npos || path.find("://") != std::string::npos) {
    throw storage.Mistake("postgres_file", {"this is a connection string, and not a file's name",
                                            "use the key postgres, or put the string in a file"});
  }
  const char* key = storage.Has("postgres") ? "postgres" : "postgres_file";
  auto server = storage.Has("postgres") ? storage.Text(key) : ReadSecretFile(storage, key);
  if (!server) return std::nullopt;
  try {
    std::ignore = LoadPostgresModule(BackendFolder()).Describe(*server);
  } catch (const Error& error) {
    throw storage.Mistake(key, error.problem());
  }
  return server;
}

void ReadLimits(const Settings& file, DaemonConfig& config) {
  constexpr int kHighestLimit = 1'000'000'000;
  constexpr std::uint64_t kSmallestCap = 1U << 20U;
  const Settings storage = file.Table("storage");
  storage.AllowOnly({"keep_samples", "max_size", "postgres", "postgres_file", "alert_after"});
  config.postgres = ReadPostgres(storage);
  config.outage_alert_after = storage.Time("alert_after", 1s).value_or(config.outage_alert_after);
  Retention& retention = config.retention;
  retention.keep_samples = storage.Time("keep_samples", 1s).value_or(retention.keep_samples);
  retention.most_bytes = storage.Size("max_size");
  if (retention.most_bytes.value_or(kSmallestCap) < kSmallestCap) {
    throw storage.Mistake("max_size", {"a database that small could keep no samples",
                                       "write a size like \"50G\", of at least 1M"});
  }
  const Settings limits = file.Table("limits");
  limits.AllowOnly({"series_per_host", "requests_per_second"});
  int& series = config.processing.most_series_per_host;
  series = limits.Integer("series_per_host", 1, kHighestLimit).value_or(series);
  config.requests_per_second =
      limits.Integer("requests_per_second", 1, kHighestLimit).value_or(config.requests_per_second);
}

void ReadFleetSettings(const Settings& file, DaemonConfig& config) {
  ProcessorSettings& processing = config.processing;
  processing.suite = jobs::ReadFleetSuite(file, jobs::BuiltInKinds());
  config.heartbeats =
      ReadHeartbeats(file.Tables("heartbeat"), Collect(processing.routes, &Route::channel));
  processing.heartbeats = Collect(config.heartbeats, &HeartbeatTarget::name);
  const Settings tokens = file.Table("tokens");
  tokens.AllowOnly({"rotate_every"});
  config.rotate_tokens_every = tokens.Time("rotate_every", 1s);
}

std::string DescribeFleetSettings(const DaemonConfig& config) {
  std::string text;
  for (const HeartbeatTarget& target : config.heartbeats) text += Describe(target) + "\n";
  if (const auto& age = config.rotate_tokens_every) {
    text += fmt::format("agents' tokens are rotated every {}\n", FormatDuration(*age));
  }
  return text + jobs::DescribeFleetSuite(config.processing.suite, jobs::BuiltInKinds());
}

}  // namespace

DaemonConfig ReadDaemonConfig(const Settings& file, const Clock& clock, const Log& log) {
  file.AllowOnly({"main_branch", "public_url", "listen", "tls", "web", "storage", "limits",
                  "detection", "fabric", "rule", "fault", "notify", "heartbeat", "tokens",
                  "schedule", "job"});
  const Settings listen = file.Table("listen");
  listen.AllowOnly({"socket", "grpc", "http", "advertise"});
  const Settings web = file.Table("web");
  web.AllowOnly({"per_series_metrics"});
  DaemonConfig config{.grpc = ReadEndpoint(listen, "grpc", "0.0.0.0:7411"),
                      .http = ReadEndpoint(listen, "http", "127.0.0.1:7412"),
                      .site_tls = ReadSiteTls(file.Table("tls")),
                      .public_url = ReadPublicUrl(file),
                      .per_series_metrics = web.Switch("per_series_metrics").value_or(true)};
  // If this threw inside the braces above, GCC 12.2 would destroy `processing` twice.
  config.channels = ReadChannels(file.Tables("notify"), clock, log);
  config.advertise = ReadAdvertise(listen);
  if (const auto path = listen.Text("socket")) config.socket = {AbsolutePath(*path)};
  config.processing.main_branch = file.Text("main_branch").value_or(config.processing.main_branch);
  ReadDetection(file, config.processing);
  ReadFabric(file.Table("fabric"), config.processing);
  ReadLimits(file, config);
  for (const Channel& channel : config.channels) config.processing.routes.push_back(channel.route);
  ReadFleetSettings(file, config);
  return config;
}

std::string PublicHost(const DaemonConfig& config) {
  const std::vector<std::string> parts = Split(config.public_url, "/");
  if (parts.size() < 2) return "";
  const auto endpoint = ParseEndpoint(parts[1]);
  return endpoint ? endpoint->host : ParseEndpoint(parts[1] + ":0").value_or(Endpoint()).host;
}

std::string DescribeConfig(const DaemonConfig& config) {
  const ProcessorSettings& processing = config.processing;
  std::string text = fmt::format("main branch: {}\n{}", Printable(processing.main_branch),
                                 processing.rules.Describe());
  text += processing.confirm ? fmt::format("extra runs: {} apart, within {}\n",
                                           FormatDuration(processing.confirm_spacing),
                                           FormatDuration(processing.confirm_within))
                             : "extra runs: none\n";
  text +=
      fmt::format("silent after {}, overdue after {}\n", FormatDuration(processing.silent_after),
                  FormatDuration(processing.overdue_after));
  if (config.postgres) {
    text += fmt::format("store: {}, with an alert if it is down for {}\n",
                        LoadPostgresModule(BackendFolder()).Describe(*config.postgres),
                        FormatDuration(config.outage_alert_after));
  }
  text += fmt::format(
      "samples are kept for {}{}\n", FormatDuration(config.retention.keep_samples),
      config.retention.most_bytes ? ", within " + FormatSize(*config.retention.most_bytes) : "");
  text += fmt::format("limits: {} series a host, {} requests a second\n",
                      processing.most_series_per_host, config.requests_per_second);
  text += DescribeWatching(processing);
  if (processing.group_labels != ProcessorSettings().group_labels) {
    text +=
        Printable("groups in the fabric: " + Join(processing.group_labels, ", or else ")) + "\n";
  }
  if (config.socket) text += fmt::format("socket: {}\n", Printable(config.socket->socket_path));
  if (const auto& grpc = config.grpc) {
    text += fmt::format("gRPC: {}, with tokens{}\n", grpc->ToString(),
                        config.site_tls || !grpc->IsLoopback() ? " and TLS" : "");
  }
  if (config.advertise) text += fmt::format("advertised: {}\n", config.advertise->ToString());
  if (const auto& http = config.http) {
    text += fmt::format("dashboard: {}{}\n", http->ToString(),
                        http->IsLoopback() ? "" : ", with tokens and TLS");
  }
  if (!config.public_url.empty()) text += fmt::format("links: {}\n", Printable(config.public_url));
  for (const Route& route : processing.routes) text += Describe(route) + "\n";
  return text + DescribeFleetSettings(config);
}

}  // namespace benchwatch::daemon
