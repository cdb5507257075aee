#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/rpc/address.h"
#include "daemon/access/tls.h"
#include "daemon/ingest/retention.h"
#include "daemon/notify/config.h"
#include "daemon/notify/heartbeat_sender.h"

namespace benchwatch::daemon {

// docs/reference/configuration.md describes the file.
struct DaemonConfig {
  std::optional<Address> socket;
  std::optional<Endpoint> grpc;
  std::optional<Endpoint> http;
  std::optional<Address> advertise;  // How other machines reach this daemon and its standbys.
  std::optional<Tls> site_tls;
  std::string public_url;  // Without a final slash.
  bool per_series_metrics = true;
  std::optional<std::string> postgres;  // A connection string, which may hold a password.
  Duration outage_alert_after = std::chrono::minutes(1);
  Retention retention;
  int requests_per_second = 500;
  ProcessorSettings processing;
  std::vector<Channel> channels;  // `processing` holds a copy of their routes.
  std::vector<HeartbeatTarget> heartbeats;
  std::optional<Duration> rotate_tokens_every;
};

// Throws InputError.
DaemonConfig ReadDaemonConfig(const Settings& file, const Clock& clock, const Log& log);

// The host in the public URL, or empty if there is no such URL.
std::string PublicHost(const DaemonConfig& config);

// For --check-config. It shows no secret.
std::string DescribeConfig(const DaemonConfig& config);

}  // namespace benchwatch::daemon
