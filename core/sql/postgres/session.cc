#include "core/sql/postgres/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <utility>

#include "core/base/text.h"

namespace benchwatch::postgres {
namespace {

// Bounds the memory of the answers that libpq holds.
constexpr std::size_t kMostUnanswered = 20'000;
// libpq would hold statements back until it has 64 KiB, while the server could be running them.
constexpr std::size_t kStatementsInPacket = 12;

PGconn* ConnectTo(const ConnectionString& server) {
  // With these, a server that has vanished is noticed within about ten seconds.
  std::map<std::string, std::string> options{{"connect_timeout", "5"},
                                             {"keepalives_idle", "5"},
                                             {"keepalives_interval", "2"},
                                             {"keepalives_count", "3"},
                                             {"tcp_user_timeout", "15000"},
                                             {"target_session_attrs", "read-write"},
                                             {"fallback_application_name", "benchwatch"}};
  for (const auto& [key, value] : server.options()) options[key] = value;
  options["client_encoding"] = "UTF8";
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);
  values.push_back(nullptr);
  return PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/0);
}

std::string OnOneLine(const char* message) {
  return Printable(Join(Split(message == nullptr ? "" : message, " \t\n"), " "));
}

Problem WhyNotConnected(const PGconn* handle) {
  // libpq gives a line for each address that it has tried, and indents its own advice.
  std::vector<std::string> causes = Split(PQerrorMessage(handle), "\n");
  std::erase_if(causes, [](const std::string& line) { return line.starts_with('\t'); });
  const char* remedy = "check that the server runs, and the host, port, dbname, user and sslmode";
  if (PQconnectionUsedPassword(handle) != 0) remedy = "check the password, the user and dbname";
  if (PQconnectionNeedsPassword(handle) != 0) {
    remedy =
        "give the password; a passfile must exist, belong to this user, have mode 0600, and have "
        "a line for this host, database and user";
  }
  return {OnOneLine(Join(causes, "; ").c_str()), remedy};
}

std::string RemedyForState(std::string_view state) {
  if (state == "42501") return "make this user the owner of the database and of its tables";
  if (state == "53100") return "free some space on the database server's disk";
  if (state == "25006") return "name the primary server, not a read-only replica";
  if (state.starts_with("XX")) return "restore the database from PostgreSQL's own backup";
  return "";
}

}  // namespace

Session::Session(const ConnectionString& server)
    : place_(server.Describe()), handle_(ConnectTo(server), PQfinish) {
  if (!is_connected()) {
    throw ConnectionError(place_, WhyNotConnected(handle_.get()));
  }
  PQsetNoticeProcessor(
      handle_.get(), [](void* /*argument*/, const char* /*notice*/) {}, nullptr);
  if (PQenterPipelineMode(handle_.get()) == 0) Fail({});
  socket_ = fcntl(PQsocket(handle_.get()), F_DUPFD_CLOEXEC, 0);
}

Session::~Session() { close(socket_); }

void Session::Interrupt() const noexcept { shutdown(socket_, SHUT_RDWR); }

bool Session::IsBroken() const noexcept {
  pollfd watched{.fd = socket_, .events = POLLRDHUP};
  return poll(&watched, 1, /*timeout=*/0) > 0;
}

std::string Session::Prepare(const std::string& sql, const std::vector<Oid>& types) {
  std::string name = NewName();
  Sent(PQsendPrepare(handle_.get(), name.c_str(), sql.c_str(), static_cast<int>(types.size()),
                     types.data()),
       nullptr);
  Finish();
  return name;
}

void Session::SendPrepared(const std::string& name, const Parameters& parameters,
                           std::deque<Rows>* answers) {
  Sent(PQsendQueryPrepared(handle_.get(), name.c_str(), parameters.count(), parameters.data(),
                           parameters.lengths(), parameters.formats(), /*resultFormat=*/1),
       answers);
}

void Session::Send(const std::string& sql, std::deque<Rows>* answers) {
  Sent(PQsendQueryParams(handle_.get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr,
                         /*resultFormat=*/1),
       answers);
}

void Session::Sent(int succeeded, std::deque<Rows>* answers) {
  if (succeeded == 0) {
    // What the server said before it hung up is the better error.
    Finish();
    Fail({});
  }
  unanswered_.push_back(answers);
  // If this fails, so does the next Finish.
  if (unanswered_.size() % kStatementsInPacket == 0) PQflush(handle_.get());
  if (unanswered_.size() >= kMostUnanswered) Finish();
}

void Session::Finish() {
  if (unanswered_.empty()) return;
  const std::vector<std::deque<Rows>*> unanswered = std::exchange(unanswered_, {});
  if (PQpipelineSync(handle_.get()) == 0) Fail({});
  Rows failure;
  for (std::deque<Rows>* answers : unanswered) {
    Rows answer(PQgetResult(handle_.get()));
    const ExecStatusType status = PQresultStatus(answer.get());
    // A null result ends each statement's answers. More than one come only if the server hangs up.
    while (is_connected() && Rows(PQgetResult(handle_.get())).get() != nullptr) {
    }
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
      CountChangedRows(answer);
      if (answers != nullptr) answers->push_back(std::move(answer));
    } else if (failure.get() == nullptr) {
      failure = std::move(answer);
    }
    if (!is_connected()) Fail(failure);
  }
  const Rows end(PQgetResult(handle_.get()));
  if (failure.get() != nullptr) Fail(failure);
  if (PQresultStatus(end.get()) != PGRES_PIPELINE_SYNC) Fail(end);
}

void Session::FinishQuietly() noexcept {
  try {
    Finish();
  } catch (const StoreError&) {
    // The transaction has failed, so its next statement or its commit will fail too.
    return;
  }
}

void Session::RunScript(const std::string& sql) {
  Finish();
  if (PQexitPipelineMode(handle_.get()) == 0) Fail({});
  const Rows answer(PQexec(handle_.get(), sql.c_str()));
  const ExecStatusType status = PQresultStatus(answer.get());
  PQenterPipelineMode(handle_.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) Fail(answer);
}

// libpq has no COPY in pipeline mode.
void Session::BeginCopy(const std::string& sql, ExecStatusType expected) {
  Finish();
  if (PQexitPipelineMode(handle_.get()) == 0) Fail({});
  const Rows answer(PQexec(handle_.get(), sql.c_str()));
  if (PQresultStatus(answer.get()) == expected) return;
  PQenterPipelineMode(handle_.get());
  Fail(answer);
}

void Session::EndCopy() {
  const Rows answer(PQgetResult(handle_.get()));
  while (is_connected() && Rows(PQgetResult(handle_.get())).get() != nullptr) {
  }
  PQenterPipelineMode(handle_.get());
  if (PQresultStatus(answer.get()) != PGRES_COMMAND_OK) Fail(answer);
}

void Session::CopyIn(const std::string& sql, std::string_view data) {
  constexpr std::size_t kPieceBytes = 64U << 10U;
  BeginCopy(sql, PGRES_COPY_IN);
  for (std::size_t at = 0; at < data.size(); at += kPieceBytes) {
    const std::string_view piece = data.substr(at, kPieceBytes);
    if (PQputCopyData(handle_.get(), piece.data(), static_cast<int>(piece.size())) != 1) Fail({});
  }
  if (PQputCopyEnd(handle_.get(), nullptr) != 1) Fail({});
  EndCopy();
}

void Session::CopyOut(const std::string& sql, const std::function<void(std::string_view)>& read) {
  BeginCopy(sql, PGRES_COPY_OUT);
  while (true) {
    char* message = nullptr;
    const int length = PQgetCopyData(handle_.get(), &message, /*async=*/0);
    const std::unique_ptr<char, decltype(&PQfreemem)> owner(message, PQfreemem);
    if (length == -1) return EndCopy();
    if (length < 0) Fail({});
    read({message, static_cast<std::size_t>(length)});
  }
}

void Session::CountChangedRows(const Rows& answer) {
  const std::string_view tag = PQcmdStatus(answer.get());
  const bool changes =
      tag.starts_with("INSERT") || tag.starts_with("UPDATE") || tag.starts_with("DELETE");
  changed_rows_ = changes ? ParseInteger(PQcmdTuples(answer.get())).value_or(0) : 0;
  total_changed_rows_ += changed_rows_;
}

void Session::Fail(const Rows& answer) const {
  // The details of an error are left out, because they may quote a row.
  std::string cause = OnOneLine(PQresultErrorField(answer.get(), PG_DIAG_MESSAGE_PRIMARY));
  if (cause.empty()) cause = OnOneLine(PQerrorMessage(handle_.get()));
  if (!is_connected()) {
    throw ConnectionError(place_, {"the connection is lost: " + cause,
                                   "check that the server runs and can be reached"});
  }
  throw StoreError(
      place_,
      {cause, RemedyForState(OnOneLine(PQresultErrorField(answer.get(), PG_DIAG_SQLSTATE)))});
}

}  // namespace benchwatch::postgres
