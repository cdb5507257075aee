#include "daemon/store/sqlite/schema.h"

#include <array>

namespace benchwatch::daemon {
namespace {

// Times are microseconds since 1970, UTC. Enumerations have the numbers of the protocol.
constexpr std::string_view kVersion1 = R"sql(
CREATE TABLE counters (
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) WITHOUT ROWID;

-- Text that many runs share: environments, job names, commands, the names of readings.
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
  retired INTEGER NOT NULL DEFAULT 0,
  UNIQUE (host, device, benchmark, params, metric, branch)
);

-- What many runs have in common. readings.h defines the form of readings.
CREATE TABLE contexts (
  context INTEGER PRIMARY KEY,
  environment INTEGER REFERENCES texts,
  job INTEGER REFERENCES texts,
  command INTEGER REFERENCES texts,  -- a JSON array of words
  reading_names INTEGER REFERENCES texts,
  usual_readings BLOB NOT NULL       -- those of its first run
);
CREATE INDEX contexts_by_texts ON contexts (command, environment, job, reading_names);

-- One summary for each measurement. The key keeps a series together, and drops repeats. Rows are
-- kept for good, so they are packed; the columns with AS unpack them, and take no room.
CREATE TABLE runs (
  series INTEGER NOT NULL REFERENCES series,
  time INTEGER NOT NULL,
  id NOT NULL,                   -- 32 hexadecimal digits as a 16-byte blob; any other id as text
  sequence INTEGER NOT NULL,     -- order of arrival
  flags INTEGER NOT NULL,
  median REAL,
  lower_quartile REAL,
  upper_quartile REAL,
  sample_count INTEGER NOT NULL,
  context INTEGER NOT NULL REFERENCES contexts,
  unusual_readings BLOB NOT NULL,
  packed_run NOT NULL,           -- pairs of hexadecimal digits as a blob; any other label as text
  commit_id TEXT NOT NULL,
  detail TEXT NOT NULL,
  outcome INTEGER AS (flags & 15),
  origin INTEGER AS ((flags >> 4) & 3),    -- 1 an agent, 2 submitted, 3 imported
  confirmation INTEGER AS ((flags >> 6) & 1),
  excluded INTEGER AS ((flags >> 7) & 1),
  accepted INTEGER AS ((flags >> 8) & 3),  -- bits: 1 the level as of this run, 2 its outcomes
  run TEXT AS (iif(typeof(packed_run) = 'blob', lower(hex(packed_run)), packed_run)),
  PRIMARY KEY (series, time, id)
) WITHOUT ROWID;

-- Only ever appended to, so that the oldest can be trimmed without touching the summaries.
CREATE TABLE samples (
  sequence INTEGER PRIMARY KEY,
  received INTEGER NOT NULL,     -- the counter 'uptime' then, which no wrong clock can move
  data BLOB NOT NULL             -- little-endian float64, in the series' unit
);

-- Measurements that came with no time or a wrong one, so that a repeat is known for what it is.
CREATE TABLE assigned_times (
  series INTEGER NOT NULL REFERENCES series,
  id NOT NULL,
  time INTEGER NOT NULL,
  claimed INTEGER,               -- the time that it came with
  PRIMARY KEY (series, id)
) WITHOUT ROWID;

-- Disposable: a missing or outdated one is rebuilt from runs.
CREATE TABLE checkpoints (
  series INTEGER PRIMARY KEY REFERENCES series,
  state BLOB NOT NULL
);

-- Where each series stands, so that a whole fleet can be shown at once. It follows from runs.
CREATE TABLE standings (
  series INTEGER PRIMARY KEY REFERENCES series,
  time INTEGER NOT NULL,         -- of the latest run
  outcome INTEGER NOT NULL,      -- of the latest that is not extra
  median REAL,                   -- of the latest run that counts
  baseline REAL,
  noise_percent REAL,
  regressed INTEGER NOT NULL
);

-- In this table and those below, `facts` is a JSON object.
CREATE TABLE changes (
  series INTEGER NOT NULL REFERENCES series,
  time INTEGER NOT NULL,         -- with sequence, the first changed run
  sequence INTEGER NOT NULL,
  withdrawn INTEGER NOT NULL,    -- it did not last, or judging the series again did not find it
  facts TEXT NOT NULL,
  PRIMARY KEY (series, time, sequence)
);

-- The levels by which like devices are compared.
CREATE TABLE peers (
  series INTEGER PRIMARY KEY REFERENCES series,
  peer_group INTEGER NOT NULL REFERENCES texts,
  rank INTEGER NOT NULL,         -- the lowest are the group's sample
  baseline REAL NOT NULL,
  best REAL NOT NULL,
  noise_percent REAL NOT NULL,
  slow INTEGER NOT NULL,
  accepted INTEGER NOT NULL
);
CREATE INDEX peer_groups ON peers (peer_group, rank);

-- Extra runs that agents are asked for.
CREATE TABLE suspicions (
  series INTEGER PRIMARY KEY REFERENCES series,
  host TEXT NOT NULL,
  device TEXT NOT NULL,
  job TEXT NOT NULL,
  time INTEGER NOT NULL,         -- with sequence, the suspect run
  sequence INTEGER NOT NULL,
  asked INTEGER NOT NULL,
  overdue INTEGER NOT NULL
);
CREATE INDEX suspicions_by_host ON suspicions (host);

CREATE TABLE incidents (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind INTEGER NOT NULL,
  severity INTEGER NOT NULL,
  opened INTEGER NOT NULL,
  announced INTEGER,             -- null while it is muted
  resolved INTEGER,
  first_host TEXT
);
CREATE INDEX incidents_by_end ON incidents (resolved);

CREATE TABLE findings (
  incident INTEGER NOT NULL REFERENCES incidents,
  host TEXT NOT NULL,
  device TEXT NOT NULL,
  series INTEGER NOT NULL,       -- 0 if it is about the host or the device
  job INTEGER NOT NULL REFERENCES texts,  -- this, cause and since are for grouping
  cause TEXT NOT NULL,
  since INTEGER NOT NULL,
  closed INTEGER,
  facts TEXT NOT NULL,
  PRIMARY KEY (incident, host, device, series)
);
CREATE INDEX findings_by_subject ON findings (host, series);
CREATE INDEX findings_by_job ON findings (incident, job, since);
CREATE INDEX findings_by_cause ON findings (incident, cause);
CREATE INDEX open_findings ON findings (incident) WHERE closed IS NULL;

CREATE TABLE actions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  incident INTEGER REFERENCES incidents,
  muted_until INTEGER,           -- for a mute that has not been ended
  facts TEXT NOT NULL
);
CREATE INDEX actions_by_incident ON actions (incident) WHERE incident IS NOT NULL;
CREATE INDEX mutes ON actions (muted_until) WHERE muted_until IS NOT NULL;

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
  sent INTEGER,
  headline TEXT NOT NULL DEFAULT ''  -- as it was sent
);
CREATE INDEX notices_by_incident ON notices (incident, channel);
CREATE INDEX waiting_notices ON notices (channel, incident) WHERE sent IS NULL;

CREATE TABLE channels (
  name TEXT PRIMARY KEY,
  error TEXT NOT NULL DEFAULT '',  -- of its latest delivery
  digest INTEGER                   -- when it last got one
) WITHOUT ROWID;

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash TEXT NOT NULL UNIQUE,     -- SHA-256 of the secret
  name TEXT NOT NULL,
  role INTEGER NOT NULL,
  created INTEGER NOT NULL,
  expires INTEGER,
  revoked INTEGER
);

CREATE TABLE hosts (
  name TEXT PRIMARY KEY,
  agent_id TEXT NOT NULL,
  version TEXT NOT NULL,
  last_heard INTEGER NOT NULL,
  retired INTEGER NOT NULL DEFAULT 0,
  paused_until INTEGER NOT NULL DEFAULT 0,
  pause_reason TEXT NOT NULL DEFAULT '',
  triggered INTEGER,
  triggered_jobs TEXT NOT NULL DEFAULT '',
  agent_time INTEGER NOT NULL DEFAULT 0,  -- by its own clock, when it was last heard
  digest INTEGER NOT NULL DEFAULT 0,      -- of the report, without that time
  troubled INTEGER NOT NULL DEFAULT 0,
  report TEXT NOT NULL           -- the last heartbeat, as JSON
);

-- Further agents that have claimed a host's name, and are kept out.
CREATE TABLE rivals (
  host TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  PRIMARY KEY (host, fingerprint)
) WITHOUT ROWID;

-- The cards that each host is expected to have.
CREATE TABLE gpus (
  host TEXT NOT NULL,
  id TEXT NOT NULL,
  number INTEGER NOT NULL,
  model TEXT NOT NULL,
  pci_address TEXT NOT NULL,
  PRIMARY KEY (host, id)
) WITHOUT ROWID;
CREATE INDEX gpus_by_id ON gpus (id);
)sql";

// In `runs`, the second byte of `flags` is the run's Decisions, and the bits above it are its
// Point::coverage. Origin 3 means that the run is old history.
constexpr std::string_view kVersion2 = R"sql(
-- Disposable: a missing, outdated or damaged one is rebuilt from runs.
DROP TABLE checkpoints;
CREATE TABLE checkpoints (
  series INTEGER NOT NULL REFERENCES series,
  slot INTEGER NOT NULL,         -- 0 for the latest; the others are further and further back
  time INTEGER NOT NULL,         -- with sequence, the last run that it covers
  sequence INTEGER NOT NULL,
  state BLOB NOT NULL,
  findings BLOB NOT NULL,        -- an internal.CheckpointFindings as of that run
  checksum INTEGER NOT NULL,
  PRIMARY KEY (series, slot)
);

ALTER TABLE findings ADD COLUMN ended INTEGER;  -- the time of its last run; null while it is open
ALTER TABLE findings ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN held_back INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN evidence_until INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN recovered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN worst_loss REAL NOT NULL DEFAULT 0;  -- in percent
UPDATE findings SET ended = closed, recovered = closed IS NOT NULL AND facts ->> 'closure' = 1;
CREATE INDEX closed_findings ON findings (job, since) WHERE closed IS NOT NULL;
CREATE INDEX open_evidence ON findings (evidence_until) WHERE closed IS NULL;
CREATE INDEX held_back_findings ON findings (host) WHERE held_back AND closed IS NULL;

ALTER TABLE changes ADD COLUMN detected_at INTEGER NOT NULL DEFAULT 0;  -- as in v1.Change
UPDATE changes SET detected_at = facts ->> 'detected_at';

ALTER TABLE runs ADD COLUMN id_text TEXT AS (iif(typeof(id) = 'blob', lower(hex(id)), id));

-- The fields of a run that have no column, for each run that sets any.
CREATE TABLE run_extras (
  sequence INTEGER PRIMARY KEY,
  message BLOB NOT NULL          -- a v1.Measurement with only those fields
);

-- Version 1 took lower as better for some rates, and did not record whether a run had said so.
ALTER TABLE series ADD COLUMN direction_in_doubt INTEGER NOT NULL DEFAULT 0;
UPDATE series SET direction_in_doubt = 1 WHERE better = 'lower';

CREATE INDEX series_by_benchmark ON series (benchmark, host);
CREATE INDEX peers_by_level ON peers (peer_group, best);
CREATE INDEX slow_peers ON peers (peer_group) WHERE slow;

-- Cards that have left a host, and whose series there are still to be retired.
CREATE TABLE replaced_gpus (
  host TEXT NOT NULL,
  id TEXT NOT NULL,
  PRIMARY KEY (host, id)
) WITHOUT ROWID;

-- Version 1 kept three of the decisions beside the runs: accepted peers, accepted counters and
-- retirement. Each goes to the run that was the latest when it was made.
CREATE TEMP TABLE decided (series INTEGER, until INTEGER, bit INTEGER);
INSERT INTO decided SELECT series, 9223372036854775807, 4 << 8 FROM peers WHERE accepted;
INSERT INTO decided SELECT series, closed, 8 << 8 FROM findings JOIN incidents ON incident = id
  WHERE kind = 5 AND closed IS NOT NULL AND facts ->> 'closure' = 2;
INSERT INTO decided SELECT id, 9223372036854775807, 16 << 8 FROM series WHERE retired;
UPDATE runs SET flags = flags | marks.bits FROM (
    SELECT last.series, last.time, last.id, sum(DISTINCT bit) AS bits
    FROM decided CROSS JOIN runs AS last ON (last.series, last.time, last.id) = (
      SELECT series, time, id FROM runs WHERE series = decided.series AND time <= decided.until
      ORDER BY time DESC, sequence DESC LIMIT 1)
    GROUP BY 1, 2, 3) AS marks
  WHERE (runs.series, runs.time, runs.id) = (marks.series, marks.time, marks.id);
DROP TABLE decided;

-- ConvertVersion1Json then replaces the JSON in these columns with the bytes of a message.
ALTER TABLE changes RENAME COLUMN facts TO message;   -- v1.Change
ALTER TABLE findings RENAME COLUMN facts TO message;  -- internal.StoredFinding
ALTER TABLE actions RENAME COLUMN facts TO message;   -- v1.Action
ALTER TABLE hosts RENAME COLUMN report TO message;    -- v1.AgentReport
ALTER TABLE hosts DROP COLUMN digest;
)sql";

constexpr std::string_view kVersion3 = R"sql(
-- The verdicts of `benchwatch qualify`, and the orders for agents that will give one.
CREATE TABLE verdicts (
  host TEXT NOT NULL,
  id TEXT NOT NULL,              -- the run of its results
  time INTEGER NOT NULL,         -- when it was stored
  expires INTEGER,               -- null once it has ended
  gpus INTEGER,                  -- how many cards the order expects, if it says
  check_order BLOB,              -- a v1.CheckOrder
  message BLOB NOT NULL,         -- a v1.HostVerdict
  PRIMARY KEY (host, id)
);
CREATE INDEX verdicts_by_id ON verdicts (id);
CREATE INDEX open_verdicts ON verdicts (host, time) WHERE expires IS NOT NULL;
CREATE INDEX verdicts_by_expiry ON verdicts (expires) WHERE expires IS NOT NULL;

-- Hardware events. The columns from `id` to `incident` are the fields of v1.HardwareEvent.
CREATE TABLE events (
  sequence INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  host TEXT NOT NULL,
  device TEXT NOT NULL,          -- the PCI address of an unknown one; empty for the whole machine
  time INTEGER NOT NULL,
  source TEXT NOT NULL,
  code TEXT NOT NULL,
  qualifier TEXT NOT NULL,
  lines INTEGER NOT NULL,
  pci_address TEXT NOT NULL,
  text TEXT NOT NULL,
  boot_id TEXT NOT NULL,
  meaning TEXT NOT NULL,
  incident INTEGER REFERENCES incidents,
  may_end_fault INTEGER NOT NULL,
  run INTEGER,                   -- the sequence of the run that showed it
  received INTEGER NOT NULL,     -- as in samples
  UNIQUE (host, id)
);
CREATE INDEX events_by_device ON events (host, device, time);
CREATE INDEX events_by_time ON events (time);
CREATE INDEX events_by_incident ON events (incident, device) WHERE incident IS NOT NULL;
CREATE INDEX events_by_run ON events (run) WHERE run IS NOT NULL;

-- Each card, port or CPU that has been read, or that waits for its first run.
CREATE TABLE devices (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  name TEXT NOT NULL,
  first_seen INTEGER NOT NULL,
  is_port INTEGER NOT NULL DEFAULT 0,
  pci_address TEXT NOT NULL DEFAULT '',
  serial TEXT NOT NULL DEFAULT '',
  last_read INTEGER,
  state BLOB,                    -- an internal.DeviceState
  UNIQUE (host, name)
);

-- A summary of each device's readings for each quarter of an hour. Only ever appended to.
CREATE TABLE readings (
  sequence INTEGER PRIMARY KEY,
  device INTEGER NOT NULL REFERENCES devices,
  period INTEGER NOT NULL,       -- quarters of an hour since 1970
  received INTEGER NOT NULL,     -- as in samples
  figures BLOB NOT NULL          -- as PackSummary gives them
);
CREATE INDEX readings_by_device ON readings (device, period);

ALTER TABLE hosts ADD COLUMN boot_id TEXT NOT NULL DEFAULT '';  -- if its agent reports no boots
)sql";

constexpr std::string_view kVersion4 = R"sql(
-- The facts of a commit, which all of its runs share.
CREATE TABLE commit_facts (
  id INTEGER PRIMARY KEY,
  message BLOB NOT NULL UNIQUE   -- a v1.CommitFacts
);
ALTER TABLE runs ADD COLUMN facts INTEGER REFERENCES commit_facts;
-- To put its commit in order, a run may get an earlier `time`. This column then has the true one.
ALTER TABLE runs ADD COLUMN measured INTEGER;
ALTER TABLE runs ADD COLUMN placement INTEGER NOT NULL DEFAULT 0;  -- a Placement
ALTER TABLE runs ADD COLUMN set_aside INTEGER AS (placement = 2);
CREATE INDEX moved_runs ON runs (series, measured) WHERE measured IS NOT NULL;

-- A deleted series keeps its row, for its old incidents. Its id is appended to its metric, so that
-- a new series can have its key.
ALTER TABLE series ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;

CREATE TABLE imports (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  token TEXT NOT NULL UNIQUE,
  time INTEGER NOT NULL,
  who TEXT NOT NULL,
  source TEXT NOT NULL,
  undone INTEGER
);

-- The runs that one batch of an import added to one series: those with a sequence in this range.
CREATE TABLE imported_runs (
  import INTEGER NOT NULL REFERENCES imports,
  first_sequence INTEGER NOT NULL,
  last_sequence INTEGER NOT NULL,
  series INTEGER NOT NULL REFERENCES series,
  results INTEGER NOT NULL,
  PRIMARY KEY (import, first_sequence)
) WITHOUT ROWID;
CREATE INDEX imported_runs_by_series ON imported_runs (series);

-- The bisections that agents have been asked for, and what they found.
CREATE TABLE bisections (
  id TEXT PRIMARY KEY,
  incident INTEGER NOT NULL REFERENCES incidents,
  host TEXT NOT NULL,
  ordered INTEGER NOT NULL,
  outcome INTEGER NOT NULL,      -- a BisectOutcome
  good_position INTEGER NOT NULL,
  bad_position INTEGER NOT NULL,
  bisect_order BLOB NOT NULL,    -- a v1.BisectOrder
  message BLOB NOT NULL          -- a v1.Bisection
);
CREATE INDEX bisections_by_incident ON bisections (incident);
CREATE INDEX bisections_by_host ON bisections (host, outcome);

-- What the search for faults in the fabric remembers of each series of a NIC.
CREATE TABLE paired_histories (
  series INTEGER PRIMARY KEY REFERENCES series,
  message BLOB NOT NULL          -- an internal.PairedHistory
);

CREATE TABLE maintenance_windows (
  id INTEGER PRIMARY KEY REFERENCES actions,
  begins INTEGER NOT NULL,
  ends INTEGER NOT NULL,
  stage INTEGER NOT NULL,        -- a MaintenanceWindow::Stage
  stage_began INTEGER NOT NULL
);
CREATE INDEX unfinished_windows ON maintenance_windows (id) WHERE stage < 5;
CREATE TABLE maintained_hosts (
  host TEXT NOT NULL,
  maintenance INTEGER NOT NULL REFERENCES maintenance_windows,
  PRIMARY KEY (host, maintenance)
) WITHOUT ROWID;
CREATE INDEX hosts_by_window ON maintained_hosts (maintenance);

-- The severity that the incident would have without rules. If it is null, that is `severity`.
ALTER TABLE incidents ADD COLUMN own_severity INTEGER;
-- The host that it was first announced for, and the labels which that had then, as JSON.
ALTER TABLE incidents ADD COLUMN alert_host TEXT;
ALTER TABLE incidents ADD COLUMN alert_labels TEXT;

ALTER TABLE tokens ADD COLUMN rotation_asked INTEGER;
ALTER TABLE tokens ADD COLUMN replaces INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tokens_to_rotate ON tokens (name) WHERE rotation_asked IS NOT NULL AND revoked IS NULL;
)sql";

constexpr std::array kMigrations{kVersion1, kVersion2, kVersion3, kVersion4};

}  // namespace

Schema StoreSchema() {
  return {
      .application_id = 0x42575354, .migrations = kMigrations, .convert_rows = ConvertVersion1Json};
}

SqliteDatabase OpenForWriting(const std::string& file) {
  SqliteDatabase database(file, StoreSchema());
  // Results of a large fleet land on pages all over the file. The cache holds the B-trees' inner
  // pages, and a long log lets a page that is written several times reach the file once.
  database.Execute("PRAGMA cache_size = -65536");
  database.Execute("PRAGMA wal_autocheckpoint = 16000");
  database.Execute("PRAGMA secure_delete = OFF");
  return database;
}

}  // namespace benchwatch::daemon
