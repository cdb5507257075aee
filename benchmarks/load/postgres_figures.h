#pragma once

// The figures of store_figures.h, for a store in PostgreSQL. `server` is a connection string.

#include <cstdint>
#include <functional>
#include <string>

#include "benchmarks/load/store_figures.h"

namespace benchwatch {

// Throws Error if the database holds a store already.
void RequireEmptyPostgres(const std::string& server);

DiskUse MeasurePostgresDisk(const std::string& server);

// It calls libpq directly, with prepared statements and binary values.
double MeasureBarePostgresLoop(const std::string& server, std::int64_t measurements, int per_sync);

// No other connection can store a run until `work` returns.
void WhilePostgresRunsAreLocked(const std::string& server, const std::function<void()>& work);

}  // namespace benchwatch
