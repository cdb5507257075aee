#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/store/move_mark.h"
#include "daemon/store/store_connection.h"

namespace benchwatch::daemon {

// What PostgresModule::Move needs. The caller handles everything in the state folder, whose lock it
// must hold.
struct MoveRequest {
  StoreKind target = StoreKind::kPostgres;
  std::string server;
  std::string file;
  Retention retention;
  // About this much is copied in one transaction, and is all that an interruption can cost.
  std::size_t bytes_in_step = 16U << 20U;

  // Opens `file`, which it creates or migrates if need be.
  std::function<std::unique_ptr<SqlDatabase>()> open_file;
  // Gives `file`, which is closed, another name.
  std::function<void()> set_file_aside;

  // The certificate authority that goes to PostgreSQL.
  std::optional<std::string> authority;
  // Is called with PostgreSQL's authority once a copy in SQLite has passed its check.
  std::function<void(const std::optional<std::string>&)> take_authority;

  // `say` gets whole sentences. `progress` is called often, with numbers of rows.
  std::function<void(const std::string&)> say;
  std::function<void(std::string_view stage, std::int64_t done, std::int64_t total)> progress;
};

}  // namespace benchwatch::daemon
