#pragma once

#include <memory>
#include <string>

#include "core/sql/postgres/connection_string.h"
#include "core/sql/sql_database.h"

namespace benchwatch::postgres {

class Session;

// One connection to PostgreSQL. Once it is lost, every call throws ConnectionError.
//
// A parameter has the type of its C++ value, so bind a bool where SQL wants a truth value. After an
// error, nothing more runs in that transaction, and it cannot be committed.
class Connection final : public SqlDatabase {
 public:
  enum class Access { kRead, kWrite };

  // Throws ConnectionError, or StoreError if the server is too old or has the wrong encoding.
  Connection(const ConnectionString& server, Access access);
  ~Connection() override;

  // Runs several statements that have no parameters.
  void RunScript(const std::string& sql);

  // These run a COPY FROM STDIN and a COPY TO STDOUT. `read` gets one row at a time. If it throws,
  // the connection is of no more use.
  void CopyIn(const std::string& sql, std::string_view data);
  void CopyOut(const std::string& sql, const std::function<void(std::string_view)>& read);

  // A table cannot be dropped while the cursor of a finished scan is still open on it.
  void CloseCursors();

  // Breaks the connection, so that a call that waits for the server fails. Thread-safe.
  void Interrupt() const noexcept;
  // Whether either side has hung up. It asks the kernel, and not the server. Thread-safe.
  [[nodiscard]] bool IsBroken() const noexcept;

  // For errors. It has no secret.
  [[nodiscard]] const std::string& place() const;

  [[nodiscard]] SqlDialect dialect() const override;
  [[nodiscard]] std::int64_t TotalChangedRows() const override;

 private:
  [[nodiscard]] std::unique_ptr<Statement> Prepare(std::string_view sql) const override;
  [[nodiscard]] std::int64_t ChangedRows() const override;
  void Begin() override;
  void Commit() override;
  void RollBackIfOpen() noexcept override;

  void RequireUsableServer() const;

  std::unique_ptr<Session> session_;
  Access access_;
};

}  // namespace benchwatch::postgres
