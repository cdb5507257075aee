#include "daemon/store/postgres/schema.h"

#include <fmt/core.h>

#include <array>
#include <string_view>

namespace benchwatch::daemon {
namespace {

// The tables of sqlite/schema.cc at its version 4, where each column is explained. They differ so:
//   - Text has the collation "C", which orders bytes as SQLite does.
//   - An entry of a B-tree holds at most 2,704 bytes, so longer text is indexed by its hash. The
//   one
//     writer looks for such a row before it adds it, which keeps the rows unique.
//   - A new id is the highest plus one. A sequence would leave gaps after a rollback or a crash.
//   - Tables whose rows change all the time leave room in each page for the new versions.
constexpr std::string_view kPostgresVersion4 = R"sql(
CREATE TABLE benchwatch_version (version bigint NOT NULL);
INSERT INTO benchwatch_version VALUES (0);

-- At most one row: the private key and the certificate of the daemons' certificate authority.
CREATE TABLE benchwatch_authority (pem text NOT NULL);

CREATE TABLE counters (
  name text COLLATE "C" PRIMARY KEY,
  value bigint NOT NULL
) WITH (fillfactor = 20);

CREATE TABLE texts (
  id bigint PRIMARY KEY,
  text text COLLATE "C" NOT NULL
);
CREATE INDEX texts_by_text ON texts USING hash (text);

-- SQLite's operator for a member of a JSON object. PostgreSQL's own refuses the character zero.
CREATE FUNCTION member_of(object text, name text) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN CAST(replace(object, '\u0000', '\u0001') AS json) ->> name;
CREATE OPERATOR ->> (LEFTARG = text, RIGHTARG = text, FUNCTION = member_of);

CREATE TABLE series (
  id bigint PRIMARY KEY,
  host text COLLATE "C" NOT NULL,
  device text COLLATE "C" NOT NULL,
  benchmark text COLLATE "C" NOT NULL,
  params text COLLATE "C" NOT NULL,
  metric text COLLATE "C" NOT NULL,
  branch text COLLATE "C" NOT NULL,
  unit text COLLATE "C" NOT NULL,
  better text COLLATE "C" NOT NULL,
  has_samples boolean NOT NULL,
  retired boolean NOT NULL DEFAULT FALSE,
  direction_in_doubt boolean NOT NULL DEFAULT FALSE,
  deleted boolean NOT NULL DEFAULT FALSE
);
CREATE INDEX series_by_key ON series (host, device, hashtext(benchmark || params || metric));
CREATE INDEX series_by_benchmark ON series (benchmark, host, id);

CREATE TABLE contexts (
  context bigint PRIMARY KEY,
  environment bigint,
  job bigint,
  command bigint,
  reading_names bigint,
  usual_readings bytea NOT NULL
);
CREATE INDEX contexts_by_texts ON contexts (environment, job, command, reading_names);

-- A generated column would take room here, so the view `runs` unpacks the rows.
CREATE TABLE packed_runs (
  series bigint NOT NULL,
  time bigint NOT NULL,
  sequence bigint NOT NULL,
  flags bigint NOT NULL,
  median double precision,
  lower_quartile double precision,
  upper_quartile double precision,
  sample_count bigint NOT NULL,
  context bigint NOT NULL,
  facts bigint,
  measured bigint,
  placement smallint NOT NULL DEFAULT 0,
  id text COLLATE "C" NOT NULL,
  unusual_readings bytea NOT NULL,
  packed_run text COLLATE "C" NOT NULL,
  commit_id text COLLATE "C" NOT NULL,
  detail text COLLATE "C" NOT NULL,
  PRIMARY KEY (series, time, id)
);
-- Without an index in exactly this order, the last few runs of a series would sort all of them.
CREATE INDEX runs_in_order ON packed_runs (series, time, sequence);
CREATE INDEX moved_runs ON packed_runs (series, measured) WHERE measured IS NOT NULL;
CREATE VIEW runs AS SELECT *,
  flags & 15 AS outcome, (flags >> 4) & 3 AS origin, (flags >> 6) & 1 = 1 AS confirmation,
  (flags >> 7) & 1 = 1 AS excluded, (flags >> 8) & 3 AS accepted, packed_run AS run, id AS id_text,
  placement = 2 AS set_aside FROM packed_runs;

-- sample_partitions.h makes and drops the other partitions.
CREATE TABLE samples (
  sequence bigint NOT NULL,
  received bigint NOT NULL,
  data bytea NOT NULL
) PARTITION BY RANGE (received);
CREATE INDEX samples_by_sequence ON samples (sequence);
CREATE TABLE samples_0_1 PARTITION OF samples FOR VALUES FROM (0) TO (1);

CREATE TABLE run_extras (
  sequence bigint PRIMARY KEY,
  message bytea NOT NULL
);

CREATE TABLE commit_facts (
  id bigint PRIMARY KEY,
  message bytea NOT NULL
);
CREATE INDEX commit_facts_by_message ON commit_facts USING hash (message);

CREATE TABLE assigned_times (
  series bigint NOT NULL,
  id text COLLATE "C" NOT NULL,
  time bigint NOT NULL,
  claimed bigint,
  PRIMARY KEY (series, id)
);

-- With this target, a checkpoint stays in its row and is not compressed.
CREATE TABLE checkpoints (
  series bigint NOT NULL,
  slot bigint NOT NULL,
  time bigint NOT NULL,
  sequence bigint NOT NULL,
  checksum bigint NOT NULL,
  state bytea NOT NULL,
  findings bytea NOT NULL,
  PRIMARY KEY (series, slot)
) WITH (toast_tuple_target = 8160);

CREATE TABLE standings (
  series bigint PRIMARY KEY,
  time bigint NOT NULL,
  outcome bigint NOT NULL,
  median double precision,
  baseline double precision,
  noise_percent double precision,
  regressed boolean NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE changes (
  series bigint NOT NULL,
  time bigint NOT NULL,
  sequence bigint NOT NULL,
  detected_at bigint NOT NULL DEFAULT 0,
  withdrawn boolean NOT NULL,
  message bytea NOT NULL,
  PRIMARY KEY (series, time, sequence)
);

CREATE TABLE peers (
  series bigint PRIMARY KEY,
  peer_group bigint NOT NULL,
  rank bigint NOT NULL,
  baseline double precision NOT NULL,
  best double precision NOT NULL,
  noise_percent double precision NOT NULL,
  slow boolean NOT NULL,
  accepted boolean NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX peer_groups ON peers (peer_group, rank);
CREATE INDEX peers_by_level ON peers (peer_group, best);
CREATE INDEX slow_peers ON peers (peer_group) WHERE slow;

CREATE TABLE suspicions (
  series bigint PRIMARY KEY,
  host text COLLATE "C" NOT NULL,
  device text COLLATE "C" NOT NULL,
  job text COLLATE "C" NOT NULL,
  time bigint NOT NULL,
  sequence bigint NOT NULL,
  asked bigint NOT NULL,
  overdue boolean NOT NULL
);
CREATE INDEX suspicions_by_host ON suspicions (host);

CREATE TABLE incidents (
  id bigint PRIMARY KEY,
  kind bigint NOT NULL,
  severity bigint NOT NULL,
  opened bigint NOT NULL,
  announced bigint,
  resolved bigint,
  first_host text COLLATE "C",
  own_severity bigint,
  alert_host text COLLATE "C",
  alert_labels text COLLATE "C"
);
CREATE INDEX incidents_by_end ON incidents (resolved, id);

CREATE TABLE findings (
  incident bigint NOT NULL,
  host text COLLATE "C" NOT NULL,
  device text COLLATE "C" NOT NULL,
  series bigint NOT NULL,
  job bigint NOT NULL,
  cause text COLLATE "C" NOT NULL,
  since bigint NOT NULL,
  closed bigint,
  ended bigint,
  evidence_until bigint NOT NULL DEFAULT 0,
  worst_loss double precision NOT NULL DEFAULT 0,
  withdrawn boolean NOT NULL DEFAULT FALSE,
  held_back boolean NOT NULL DEFAULT FALSE,
  recovered boolean NOT NULL DEFAULT FALSE,
  message bytea NOT NULL,
  PRIMARY KEY (incident, host, device, series)
);
CREATE INDEX findings_by_subject ON findings (host, series);
CREATE INDEX findings_by_job ON findings (incident, job, since);
CREATE INDEX findings_by_cause ON findings (incident, hashtext(cause));
CREATE INDEX open_findings ON findings (incident) WHERE closed IS NULL;
CREATE INDEX closed_findings ON findings (job, since) WHERE closed IS NOT NULL;
CREATE INDEX open_evidence ON findings (evidence_until) WHERE closed IS NULL;
CREATE INDEX held_back_findings ON findings (host) WHERE held_back AND closed IS NULL;

CREATE TABLE actions (
  id bigint PRIMARY KEY,
  incident bigint,
  muted_until bigint,
  message bytea NOT NULL
);
CREATE INDEX actions_by_incident ON actions (incident) WHERE incident IS NOT NULL;
CREATE INDEX mutes ON actions (muted_until) WHERE muted_until IS NOT NULL;

CREATE TABLE notices (
  id bigint PRIMARY KEY,
  token text COLLATE "C" NOT NULL,
  channel text COLLATE "C" NOT NULL,
  incident bigint NOT NULL,
  event bigint NOT NULL,
  queued bigint NOT NULL,
  due bigint NOT NULL,
  attempts bigint NOT NULL DEFAULT 0,
  error text COLLATE "C" NOT NULL DEFAULT '',
  sent bigint,
  headline text COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX notices_by_incident ON notices (incident, channel, id);
CREATE INDEX waiting_notices ON notices (channel, incident) WHERE sent IS NULL;

CREATE TABLE channels (
  name text COLLATE "C" PRIMARY KEY,
  error text COLLATE "C" NOT NULL DEFAULT '',
  digest bigint
);

CREATE TABLE tokens (
  id bigint PRIMARY KEY,
  hash text COLLATE "C" NOT NULL UNIQUE,
  name text COLLATE "C" NOT NULL,
  role bigint NOT NULL,
  created bigint NOT NULL,
  expires bigint,
  revoked bigint,
  rotation_asked bigint,
  replaces bigint NOT NULL DEFAULT 0
);
CREATE INDEX tokens_to_rotate ON tokens (name) WHERE rotation_asked IS NOT NULL AND revoked IS NULL;

CREATE TABLE hosts (
  name text COLLATE "C" PRIMARY KEY,
  agent_id text COLLATE "C" NOT NULL,
  version text COLLATE "C" NOT NULL,
  last_heard bigint NOT NULL,
  retired boolean NOT NULL DEFAULT FALSE,
  paused_until bigint NOT NULL DEFAULT 0,
  pause_reason text COLLATE "C" NOT NULL DEFAULT '',
  triggered bigint,
  triggered_jobs text COLLATE "C" NOT NULL DEFAULT '',
  agent_time bigint NOT NULL DEFAULT 0,
  troubled boolean NOT NULL DEFAULT FALSE,
  message bytea NOT NULL,
  boot_id text COLLATE "C" NOT NULL DEFAULT ''
) WITH (fillfactor = 40, toast_tuple_target = 8160);

CREATE TABLE rivals (
  host text COLLATE "C" NOT NULL,
  fingerprint text COLLATE "C" NOT NULL,
  PRIMARY KEY (host, fingerprint)
);

CREATE TABLE gpus (
  host text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  number bigint NOT NULL,
  model text COLLATE "C" NOT NULL,
  pci_address text COLLATE "C" NOT NULL,
  PRIMARY KEY (host, id)
) WITH (fillfactor = 70);
CREATE INDEX gpus_by_id ON gpus (id);

CREATE TABLE replaced_gpus (
  host text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  PRIMARY KEY (host, id)
);

CREATE TABLE verdicts (
  host text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  time bigint NOT NULL,
  expires bigint,
  gpus bigint,
  check_order bytea,
  message bytea NOT NULL,
  PRIMARY KEY (host, id)
);
CREATE INDEX verdicts_by_id ON verdicts (id);
CREATE INDEX open_verdicts ON verdicts (host, time) WHERE expires IS NOT NULL;
CREATE INDEX verdicts_by_expiry ON verdicts (expires) WHERE expires IS NOT NULL;

CREATE TABLE events (
  sequence bigint PRIMARY KEY,
  id text COLLATE "C" NOT NULL,
  host text COLLATE "C" NOT NULL,
  device text COLLATE "C" NOT NULL,
  time bigint NOT NULL,
  source text COLLATE "C" NOT NULL,
  code text COLLATE "C" NOT NULL,
  qualifier text COLLATE "C" NOT NULL,
  lines bigint NOT NULL,
  pci_address text COLLATE "C" NOT NULL,
  text text COLLATE "C" NOT NULL,
  boot_id text COLLATE "C" NOT NULL,
  meaning text COLLATE "C" NOT NULL,
  incident bigint,
  may_end_fault boolean NOT NULL,
  run bigint,
  received bigint NOT NULL,
  UNIQUE (host, id)
);
CREATE INDEX events_by_device ON events (host, device, time);
CREATE INDEX events_by_time ON events (time);
CREATE INDEX events_by_incident ON events (incident, device) WHERE incident IS NOT NULL;
CREATE INDEX events_by_run ON events (run) WHERE run IS NOT NULL;

CREATE TABLE devices (
  id bigint PRIMARY KEY,
  host text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  first_seen bigint NOT NULL,
  is_port boolean NOT NULL DEFAULT FALSE,
  pci_address text COLLATE "C" NOT NULL DEFAULT '',
  serial text COLLATE "C" NOT NULL DEFAULT '',
  last_read bigint,
  state bytea,
  UNIQUE (host, name)
) WITH (fillfactor = 50);

CREATE TABLE readings (
  sequence bigint PRIMARY KEY,
  device bigint NOT NULL,
  period bigint NOT NULL,
  received bigint NOT NULL,
  figures bytea NOT NULL
);
CREATE INDEX readings_by_device ON readings (device, period);

CREATE TABLE imports (
  id bigint PRIMARY KEY,
  token text COLLATE "C" NOT NULL UNIQUE,
  time bigint NOT NULL,
  who text COLLATE "C" NOT NULL,
  source text COLLATE "C" NOT NULL,
  undone bigint
);

CREATE TABLE imported_runs (
  import bigint NOT NULL,
  first_sequence bigint NOT NULL,
  last_sequence bigint NOT NULL,
  series bigint NOT NULL,
  results bigint NOT NULL,
  PRIMARY KEY (import, first_sequence)
);
CREATE INDEX imported_runs_by_series ON imported_runs (series);

CREATE TABLE bisections (
  id text COLLATE "C" PRIMARY KEY,
  incident bigint NOT NULL,
  host text COLLATE "C" NOT NULL,
  ordered bigint NOT NULL,
  outcome bigint NOT NULL,
  good_position bigint NOT NULL,
  bad_position bigint NOT NULL,
  bisect_order bytea NOT NULL,
  message bytea NOT NULL
);
CREATE INDEX bisections_by_incident ON bisections (incident);
CREATE INDEX bisections_by_host ON bisections (host, outcome);

CREATE TABLE paired_histories (
  series bigint PRIMARY KEY,
  message bytea NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE maintenance_windows (
  id bigint PRIMARY KEY,
  begins bigint NOT NULL,
  ends bigint NOT NULL,
  stage bigint NOT NULL,
  stage_began bigint NOT NULL
);
CREATE INDEX unfinished_windows ON maintenance_windows (id) WHERE stage < 5;

CREATE TABLE maintained_hosts (
  host text COLLATE "C" NOT NULL,
  maintenance bigint NOT NULL,
  PRIMARY KEY (host, maintenance)
);
CREATE INDEX hosts_by_window ON maintained_hosts (maintenance);

DO $$
DECLARE numbered record;
BEGIN
  FOR numbered IN SELECT * FROM (VALUES
      ('texts', 'id'), ('series', 'id'), ('contexts', 'context'), ('commit_facts', 'id'),
      ('incidents', 'id'), ('actions', 'id'), ('notices', 'id'), ('tokens', 'id'),
      ('events', 'sequence'), ('devices', 'id'), ('readings', 'sequence'), ('imports', 'id'))
      AS list (name, key) LOOP
    EXECUTE format(
      'CREATE FUNCTION next_in_%1$s() RETURNS bigint LANGUAGE plpgsql AS '
      '''BEGIN RETURN (SELECT coalesce(max(%2$s), 0) + 1 FROM %1$s); END''',
      numbered.name, numbered.key);
    EXECUTE format('ALTER TABLE %1$s ALTER %2$s SET DEFAULT next_in_%1$s()',
      numbered.name, numbered.key);
  END LOOP;
END $$;
)sql";

// The versions have the numbers of SQLite's. A released step never changes.
constexpr std::int64_t kFirstPostgresVersion = 4;
constexpr std::array kPostgresSteps{kPostgresVersion4};
constexpr std::int64_t kNewestPostgresVersion =
    kFirstPostgresVersion + std::ssize(kPostgresSteps) - 1;

}  // namespace

std::int64_t ReadPostgresVersion(const postgres::Connection& connection) {
  if (connection.Text("SELECT CAST(current_schema() AS text)").empty()) {
    throw StoreError(connection.place(),
                     {"this user's search_path names no schema that exists and that it may use",
                      "create the schema, with this user as its owner"});
  }
  if (!connection.Integer("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND "
                          "tablename = 'benchwatch_version'")) {
    return 0;
  }
  const std::int64_t version =
      connection.Integer("SELECT version FROM benchwatch_version").value_or(0);
  if (version > kNewestPostgresVersion) {
    throw StoreError(connection.place(),
                     {fmt::format("has schema version {}, but this release knows only up to {}",
                                  version, kNewestPostgresVersion),
                      "run the newer benchwatch that wrote it; the database was not changed"});
  }
  return version;
}

void MigratePostgres(postgres::Connection& connection) {
  const std::int64_t version = ReadPostgresVersion(connection);
  if (version == kNewestPostgresVersion) return;
  try {
    Transaction transaction(connection);
    for (std::int64_t made = kFirstPostgresVersion; const std::string_view step : kPostgresSteps) {
      if (made++ > version) connection.RunScript(std::string(step));
    }
    connection.Execute("UPDATE benchwatch_version SET version = ?", kNewestPostgresVersion);
    transaction.Commit();
  } catch (const ConnectionError&) {
    throw;
  } catch (const StoreError& error) {
    throw StoreError(connection.place(),
                     {"the tables cannot be made: " + error.problem().cause,
                      "give benchwatch an empty database or schema that its user owns; the "
                      "database was not changed"});
  }
}

}  // namespace benchwatch::daemon
