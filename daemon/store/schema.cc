#include "daemon/store/schema.h"

#include <array>

namespace benchwatch {
namespace {

// Times are microseconds since 1970, UTC. Enumerations have the numbers of the protocol.
constexpr std::string_view kVersion1 = R"sql(
CREATE TABLE counters (
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) WITHOUT ROWID;

-- Text that many runs share: environments, job names and the names of readings.
CREATE TABLE texts (
  id INTEGER PRIMARY KEY,
  text TEXT NOT NULL UNIQUE
);

CREATE TABLE series (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  host TEXT NOT NULL,
  device TEXT NOT NULL,
  benchmark TEXT NOT NULL,
  params TEXT NOT NULL,          -- a JSON object with sorted keys
  metric TEXT NOT NULL,
  branch TEXT NOT NULL,          -- empty for the main branch
  unit TEXT NOT NULL,
  better TEXT NOT NULL,
  has_samples INTEGER NOT NULL,  -- the first run with samples settles unit and better
  UNIQUE (host, device, benchmark, params, metric, branch)
);

-- One summary for each measurement. The key keeps a series together, and drops repeats.
CREATE TABLE runs (
  series INTEGER NOT NULL REFERENCES series,
  time INTEGER NOT NULL,
  id NOT NULL,                   -- 32 hexadecimal digits as a 16-byte blob; any other id as text
  sequence INTEGER NOT NULL,     -- order of arrival
  outcome INTEGER NOT NULL,
  median REAL,
  lower_quartile REAL,
  upper_quartile REAL,
  sample_count INTEGER NOT NULL,
  origin INTEGER NOT NULL,       -- 1 an agent, 2 submitted
  confirmation INTEGER NOT NULL,
  environment INTEGER REFERENCES texts,
  job INTEGER REFERENCES texts,
  reading_names INTEGER REFERENCES texts,
  readings BLOB NOT NULL,
  run TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  detail TEXT NOT NULL,
  PRIMARY KEY (series, time, id)
) WITHOUT ROWID;

-- Only ever appended to, so that the oldest can be trimmed without touching the summaries.
CREATE TABLE samples (
  sequence INTEGER PRIMARY KEY,
  received INTEGER NOT NULL,
  data BLOB NOT NULL             -- little-endian float64, in the series' unit
);

-- The times given to measurements that came without one, so that a repeat gets the same.
CREATE TABLE assigned_times (
  series INTEGER NOT NULL REFERENCES series,
  id NOT NULL,
  time INTEGER NOT NULL,
  PRIMARY KEY (series, id)
) WITHOUT ROWID;

-- Disposable: a missing or outdated one is rebuilt from runs.
CREATE TABLE checkpoints (
  series INTEGER PRIMARY KEY REFERENCES series,
  state BLOB NOT NULL
);

CREATE TABLE changes (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series,
  time INTEGER NOT NULL,         -- with sequence, the first changed run
  sequence INTEGER NOT NULL,
  previous_time INTEGER NOT NULL,
  previous_sequence INTEGER NOT NULL,
  run_index INTEGER NOT NULL,
  detected_index INTEGER NOT NULL,
  detected_time INTEGER NOT NULL,
  level_before REAL NOT NULL,
  level_after REAL NOT NULL,
  level_after_low REAL NOT NULL,
  level_after_high REAL NOT NULL,
  p_value REAL NOT NULL,
  regression INTEGER NOT NULL,
  withdrawn INTEGER NOT NULL,    -- judging the series again did not find it
  UNIQUE (series, time, sequence)
);

CREATE TABLE incidents (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind INTEGER NOT NULL,
  severity INTEGER NOT NULL,
  host TEXT NOT NULL,
  branch TEXT NOT NULL,
  detail TEXT NOT NULL,          -- for an incident that is about no series
  since INTEGER NOT NULL,        -- by the runs' times; the other two by the daemon's clock
  opened INTEGER NOT NULL,
  resolved INTEGER
);
CREATE INDEX open_incidents ON incidents (host) WHERE resolved IS NULL;

CREATE TABLE findings (
  incident INTEGER NOT NULL REFERENCES incidents,
  series INTEGER NOT NULL REFERENCES series,
  since INTEGER NOT NULL,
  change INTEGER REFERENCES changes,
  baseline REAL NOT NULL,
  detail TEXT NOT NULL,
  last_good_commit TEXT NOT NULL,
  first_bad_commit TEXT NOT NULL,
  recovered INTEGER,
  PRIMARY KEY (incident, series)
);
CREATE INDEX open_findings ON findings (series) WHERE recovered IS NULL;

CREATE TABLE notices (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  token TEXT NOT NULL,           -- the id that receivers see
  channel TEXT NOT NULL,
  incident INTEGER NOT NULL REFERENCES incidents,
  event INTEGER NOT NULL,
  queued INTEGER NOT NULL,
  due INTEGER NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  error TEXT NOT NULL DEFAULT '',
  sent INTEGER
);
CREATE INDEX waiting_notices ON notices (channel, incident) WHERE sent IS NULL;

CREATE TABLE hosts (
  name TEXT PRIMARY KEY,
  agent_id TEXT NOT NULL,
  version TEXT NOT NULL,
  first_heard INTEGER NOT NULL,
  last_heard INTEGER NOT NULL,
  report TEXT NOT NULL           -- the last heartbeat, as JSON
);
)sql";

constexpr std::array kMigrations{kVersion1};

}  // namespace

Schema StoreSchema() { return {.application_id = 0x42575354, .migrations = kMigrations}; }

}  // namespace benchwatch
