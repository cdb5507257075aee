#include "tests/support/programs.h"

#include <cstdlib>
#include <sstream>

#include "core/base/error.h"
#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/os/unix_socket.h"
#include "tests/support/helpers.h"
#include "tests/support/postgres_server.h"
#include "tests/support/test_store.h"

namespace benchwatch {
namespace {

// No agent that a test starts follows this machine's own log, whose faults would open incidents.
[[maybe_unused]] const int kLogIsOff = setenv("BENCHWATCH_KERNEL_LOG", "none", /*replace=*/1);

// Whether these lines come depends on the machine's speed.
std::string WithoutProgress(const std::string& output) {
  const Regex progress(R"(^(Read|Sent \d+ of) \d+ (file|result)s?$)");
  std::istringstream lines(output);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (progress.Find(line)) continue;
    kept += lines.eof() ? line : line + "\n";
  }
  return kept;
}

// The daemon's folder has this file if its store is in the test program's PostgreSQL.
constexpr const char* kServerFile = "postgres-server";

// Tests write configs of their own, so the key is added before each start.
void NameServerInConfig(const TemporaryFolder& folder) {
  constexpr std::string_view kTable = "[storage]\n";
  std::string config = ReadTextFile(folder.File("daemon.toml"));
  if (config.find("postgres_file") != std::string::npos) return;
  if (config.find(kTable) == std::string::npos) config.append("\n").append(kTable);
  config.insert(config.find(kTable) + kTable.size(),
                "postgres_file = '" + folder.File(kServerFile) + "'\n");
  WriteFile(folder.File("daemon.toml"), config);
}

}  // namespace

std::string Program(const std::string& name) { return PROGRAM_FOLDER "/" + name; }

Finished Execute(const std::vector<std::string>& arguments) {
  const TemporaryFolder folder;
  const std::string file = folder.File("output");
  ChildProcess process(arguments, {ChildProcess::Output::kToFile, file});
  const auto ending = process.Wait(9min);
  return {ending && ending->signal == 0 ? ending->exit_code : -1,
          WithoutProgress(ReadTextFile(file))};
}

TestDaemon::TestDaemon(const std::string& config) {
  WriteFile(folder_.File("daemon.toml"), config);
  if (!config.starts_with(kStayOnSqlite) && config.find("\npostgres") == std::string::npos) {
    if (const auto store = NewStoreIfTestingPostgres())
      WriteFile(folder_.File(kServerFile), *store);
  }
  Start();
}

void TestDaemon::Start() {
  const bool is_on_postgres = StampOf(folder_.File(kServerFile)).has_value();
  if (is_on_postgres) NameServerInConfig(folder_);
  const std::size_t old_log = StampOf(folder_.File("daemon.log")) ? log().size() : 0;
  process_.emplace(
      std::vector<std::string>{Program("benchwatchd"), "--state-dir", folder_.path(), "--config",
                               folder_.File("daemon.toml")},
      ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("daemon.log")});
  const auto answers = [&] {
    // It may first have to wait for the sessions of the daemon that was killed before it.
    const bool waits =
        is_on_postgres && log().find("daemon leads, on", old_log) == std::string::npos;
    return !waits && ProbeSocket(folder_.File("benchwatch.sock")) == 0;
  };
  if (!Eventually([&] { return answers() || process_->Wait(0s); }) || !answers()) {
    throw Error({"the daemon did not start: " + log()});
  }
}

void TestDaemon::Kill() { process_.reset(); }

Finished TestDaemon::Client(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {Program("benchwatch"), "--server", server()});
  return Execute(arguments);
}

std::vector<Json> TestDaemon::Exported() const {
  std::vector<Json> results;
  for (const std::string& line : Split(Client({"export"}).output, "\n")) {
    results.push_back(Json::Parse(line, line));
  }
  return results;
}

}  // namespace benchwatch
