#pragma once

#include <string>
#include <vector>

#include "core/config/settings.h"

namespace benchwatch::agent {

// The [kubernetes] table of the config, with the defaults that a pod's environment gives.
struct KubernetesSettings {
  // These two are empty outside a pod, unless the table has them.
  std::string node;
  std::string api_server;

  std::string token_file;
  std::string authority;
  std::string pod_resources;
  std::vector<std::string> labels;  // Patterns. One that begins with "!" leaves labels out.
  std::vector<std::string> ignored_pods;
  std::vector<std::string> ignored_resources;
  bool taint = false;
  double taint_limit_percent = 0;
  Duration interval{};

  bool operator==(const KubernetesSettings&) const = default;
};

// Throws InputError.
KubernetesSettings ReadKubernetesSettings(const Settings& table);

// For --check-config.
std::string Describe(const KubernetesSettings& settings);

}  // namespace benchwatch::agent
