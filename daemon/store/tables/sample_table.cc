#include "daemon/store/tables/sample_table.h"

#include <bit>
#include <cstring>

#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {

static_assert(std::endian::native == std::endian::little, "samples are stored without conversion");

void SampleTable::Add(std::int64_t sequence, std::int64_t uptime, std::span<const double> samples) {
  if (samples.empty()) return;
  database_.Execute("INSERT INTO samples (sequence, received, data) VALUES (?, ?, ?)", sequence,
                    uptime,
                    Blob{{reinterpret_cast<const char*>(samples.data()), samples.size_bytes()}});
}

std::int64_t SampleTable::AddUptime(std::chrono::seconds passed) {
  CounterTable counters(database_);
  const std::int64_t uptime = counters.Get("uptime") + passed.count();
  counters.Set("uptime", uptime);
  return uptime;
}

std::vector<double> DecodeSamples(std::string_view bytes) {
  std::vector<double> samples(bytes.size() / sizeof(double));
  if (!samples.empty()) std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(double));
  return samples;
}

}  // namespace benchwatch::daemon
