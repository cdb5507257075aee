#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/sql/postgres/connection_string.h"
#include "core/sql/postgres/values.h"

namespace benchwatch::postgres {

// A libpq connection in pipeline mode: statements are sent without waiting, and Finish waits for
// all of their answers at once. It never connects a second time. Calls throw StoreError.
class Session {
 public:
  explicit Session(const ConnectionString& server);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // For a prepared statement or a cursor.
  std::string NewName() { return "n" + std::to_string(++names_); }

  // Returns the name of the new prepared statement.
  std::string Prepare(const std::string& sql, const std::vector<Oid>& types);

  // If `answers` is given, Finish appends the statement's answer to it.
  void SendPrepared(const std::string& name, const Parameters& parameters,
                    std::deque<Rows>* answers);
  void Send(const std::string& sql, std::deque<Rows>* answers = nullptr);

  // Throws the error of the first statement that has failed. Those after it have not run.
  void Finish();
  // The same, for a caller who no longer cares whether they have run.
  void FinishQuietly() noexcept;

  // Runs several statements that have no parameters.
  void RunScript(const std::string& sql);

  // Connection describes these two.
  void CopyIn(const std::string& sql, std::string_view data);
  void CopyOut(const std::string& sql, const std::function<void(std::string_view)>& read);

  // Breaks the connection, so that a call that waits for the server fails. Thread-safe.
  void Interrupt() const noexcept;
  // Whether either side has hung up. It asks the kernel, and not the server. Thread-safe.
  [[nodiscard]] bool IsBroken() const noexcept;

  [[nodiscard]] bool is_connected() const { return PQstatus(handle_.get()) == CONNECTION_OK; }
  [[nodiscard]] const std::string& place() const { return place_; }
  // By the last statement that has been answered, and by all of them.
  [[nodiscard]] std::int64_t changed_rows() const { return changed_rows_; }
  [[nodiscard]] std::int64_t total_changed_rows() const { return total_changed_rows_; }

  // Connection keeps these two up to date.
  bool in_transaction = false;
  std::int64_t cursor_generation = 0;  // It rises whenever all cursors have been closed.

 private:
  void Sent(int succeeded, std::deque<Rows>* answers);
  void BeginCopy(const std::string& sql, ExecStatusType expected);
  void EndCopy();
  void CountChangedRows(const Rows& answer);
  // `answer` is empty if libpq has failed without one.
  [[noreturn]] void Fail(const Rows& answer) const;

  std::string place_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_;
  int socket_ = -1;  // A duplicate, since libpq closes its own as soon as the connection fails.
  std::vector<std::deque<Rows>*> unanswered_;
  int names_ = 0;
  std::int64_t changed_rows_ = 0;
  std::int64_t total_changed_rows_ = 0;
};

}  // namespace benchwatch::postgres
