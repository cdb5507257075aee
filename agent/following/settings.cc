#include "agent/following/settings.h"

namespace benchwatch::agent {

BuildSettings ReadBuildSettings(const Settings& table) {
  constexpr std::uint64_t kSmallestCache = 1U << 20U;
  table.AllowOnly({"folder", "size"});
  BuildSettings settings{.folder = table.Text("folder").value_or("")};
  if (table.Has("folder") && !settings.folder.starts_with('/')) {
    throw table.Mistake("folder", {"this is not an absolute path", "start it with /"});
  }
  settings.most_bytes = table.Size("size").value_or(settings.most_bytes);
  if (settings.most_bytes < kSmallestCache) {
    throw table.Mistake("size", {"no build would fit in that", R"(write a size like "20G")"});
  }
  return settings;
}

}  // namespace benchwatch::agent
