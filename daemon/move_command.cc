#include "daemon/move_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <functional>
#include <utility>

#include "core/config/secrets.h"
#include "core/os/environment.h"
#include "core/os/files.h"
#include "daemon/access/tls.h"
#include "daemon/daemon.h"
#include "daemon/failover/store_location.h"
#include "daemon/store/move_request.h"
#include "daemon/store/postgres_module.h"
#include "daemon/store/sqlite/damage_monitor.h"
#include "daemon/store/sqlite/schema.h"

namespace benchwatch::daemon {
namespace {

// On a terminal, one line is rewritten. A log gets a line now and then, and at the end of a stage.
class MoveProgressPrinter {
 public:
  MoveProgressPrinter() = default;
  MoveProgressPrinter(const MoveProgressPrinter&) = delete;
  MoveProgressPrinter& operator=(const MoveProgressPrinter&) = delete;
  ~MoveProgressPrinter() { EndLine(); }

  void Say(const std::string& sentence) {
    EndLine();
    fmt::print(stderr, "{}\n", sentence);
  }

  void Show(std::string_view stage, std::int64_t done, std::int64_t total) {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::milliseconds pause(is_terminal_ ? 200 : 10'000);
    if (done < total && now - shown_ < pause) return;
    shown_ = now;
    fmt::print(stderr, "{}{}: {}% ({} of {} rows)", is_terminal_ ? "\r" : "", stage,
               done < total ? 100 * done / total : 100, done, total);
    has_open_line_ = true;
    if (!is_terminal_ || done >= total) EndLine();
  }

 private:
  void EndLine() {
    if (std::exchange(has_open_line_, false)) std::fputc('\n', stderr);
  }

  bool is_terminal_ = isatty(STDERR_FILENO) == 1;
  bool has_open_line_ = false;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

std::optional<std::string> AuthorityInFolder(const StateFolder& folder) {
  const std::string file = folder.File(kAuthorityFile);
  return StampOf(file) ? std::optional(ReadBytes(file)) : std::nullopt;
}

void PutAuthorityInFolder(const std::string& authority, const StateFolder& folder,
                          MoveProgressPrinter& printer) {
  const std::string file = folder.File(kAuthorityFile);
  const std::optional<std::string> old = AuthorityInFolder(folder);
  if (old && *old != authority) {
    const std::string name = FreeName(file + ".replaced");
    WriteSecretFile(name, *old);
    printer.Say("The other certificate authority that was here is now " + name + ".");
  }
  if (old != authority) WriteSecretFile(file, authority);
  folder.HandOver(kAuthorityFile);
}

}  // namespace

void MoveStoreTo(StoreKind target, const DaemonConfig& config, const StateFolder& folder) {
  if (!config.postgres) {
    throw InputError("--move-to", {"the config names no PostgreSQL database",
                                   "give --config a file that sets storage.postgres, for a move in "
                                   "either direction"});
  }
  folder.HandOver("daemon.lock");  // Even a move that is refused may have made this file.
  const std::string file = folder.File(kDatabaseName);
  MoveProgressPrinter printer;
  MoveRequest request;
  request.target = target;
  request.server = *config.postgres;
  request.file = file;
  request.retention = config.retention;
  request.open_file = [&] {
    // SQLite gives its log files the owner of the database.
    if (!StampOf(file)) WriteFile(file, "");
    folder.HandOver(kDatabaseName);
    return std::make_unique<SqliteDatabase>(OpenForWriting(file));
  };
  request.set_file_aside = [&] {
    const std::string name = FreeName(file + ".replaced");
    MoveDatabase(file, name);
    unlink(DamageMarkerOf(file).c_str());
    printer.Say("The out-of-date database that was here is now " + name + ".");
  };
  if (target == StoreKind::kPostgres) request.authority = AuthorityInFolder(folder);
  request.take_authority = [&](const std::optional<std::string>& authority) {
    if (authority) PutAuthorityInFolder(*authority, folder, printer);
    ForgetPostgres(folder);
  };
  request.say = [&](const std::string& sentence) { printer.Say(sentence); };
  request.progress = std::bind_front(&MoveProgressPrinter::Show, &printer);

  const PostgresModule& module = LoadPostgresModule(BackendFolder());
  module.Move(request);
  const std::string server = module.Describe(request.server);
  if (target == StoreKind::kPostgres) {
    fmt::print("The store is now in {}. {} is out of date, and can be deleted later.\n", server,
               file);
    fmt::print("Start the daemon with this config.\n");
  } else {
    fmt::print("The store is now in {}. {} is out of date, and can be dropped later.\n", file,
               server);
    fmt::print("Take storage.postgres out of the config, and start the daemon.\n");
  }
}

}  // namespace benchwatch::daemon
