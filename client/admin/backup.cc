#include <fmt/core.h>

#include <filesystem>

#include "client/commands.h"
#include "client/common.h"
#include "core/base/text.h"
#include "core/os/files.h"
#include "core/os/new_file.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

ExitStatus Backup(const Settings& flags) {
  const std::string path = flags.Text("file").value_or("");
  // SQLite would apply the log of the old file to the new one.
  if (StampOf(path + "-wal") && std::filesystem::file_size(path + "-wal") > 0) {
    throw InputError(path, {"is a database that is in use, or that has a -wal file beside it",
                            "give the backup another name"});
  }
  const DaemonClient daemon(FindDaemon(flags));
  NewFile file(path);
  std::int64_t bytes = 0;
  daemon.Backup([&](std::string_view piece) {
    file.Write(piece);
    bytes += std::ssize(piece);
  });
  file.Finish();
  if (flags.Has("json")) {
    PrintJson(Json::Object({{"file", path}, {"bytes", bytes}}));
  } else {
    Print(fmt::format(
        "Wrote {} ({:.1f} MiB). To go back to it: {}\n"
        "If the daemon has its own authority, also keep its state folder's authority.key.\n",
        Printable(path), static_cast<double>(bytes) / (1 << 20),
        Printable(ShellLine({"benchwatchd", "--restore", path}))));
  }
  return ExitStatus::kFine;
}

}  // namespace

Command BackupCommand() {
  return {
      .name = "backup",
      .summary = "Copy the daemon's database as of one moment, while it runs",
      .examples = {"benchwatch backup /backups/benchwatch.db"},
      .options = {Required({"file", "FILE", "Replaced only once the copy is whole"}), JsonOption()},
      .run = Backup};
}

}  // namespace benchwatch::client
