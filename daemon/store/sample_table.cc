#include "daemon/store/sample_table.h"

#include <bit>
#include <cstring>

namespace benchwatch::daemon {

static_assert(std::endian::native == std::endian::little, "samples are stored as they lie");

void SampleTable::Add(std::int64_t sequence, std::span<const double> samples) {
  if (samples.empty()) return;
  database_.Execute("INSERT INTO samples VALUES (?, ?, ?)", sequence, Uptime(),
                    Blob{{reinterpret_cast<const char*>(samples.data()), samples.size_bytes()}});
}

void SampleTable::AddUptime(std::chrono::seconds passed) {
  database_.Execute("INSERT OR REPLACE INTO counters VALUES ('uptime', ?)",
                    Uptime() + passed.count());
}

std::int64_t SampleTable::Trim(int most, std::optional<Duration> age) {
  const std::int64_t latest = Uptime() - age.value_or(Duration()) / std::chrono::seconds(1);
  return database_.Execute(R"sql(
      DELETE FROM samples WHERE sequence <= (
        SELECT max(sequence) FROM (SELECT sequence, received FROM samples ORDER BY sequence LIMIT ?)
        WHERE received <= ?))sql",
                           most, latest);
}

std::int64_t SampleTable::Uptime() const {
  return database_.Integer("SELECT value FROM counters WHERE name = 'uptime'").value_or(0);
}

std::vector<double> DecodeSamples(const std::string& bytes) {
  std::vector<double> samples(bytes.size() / sizeof(double));
  if (!samples.empty()) std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(double));
  return samples;
}

}  // namespace benchwatch::daemon
