#include "core/sql/postgres/statement.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text.h"
#include "core/sql/postgres/session.h"

namespace benchwatch::postgres {
namespace {

// A scan fetches few rows at first, since the caller may want no more, and then ever more.
constexpr int kRowsInFirstStep = 64;
constexpr int kMostRowsInStep = 4096;
constexpr std::size_t kMostBytesInStep = 16U << 20U;

// Turns "?N" into "$N". As in SQLite, a bare "?" gets the number after the highest so far.
std::string NumberParameters(std::string_view sql) {
  std::string numbered;
  std::int64_t highest = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < sql.size(); ++at) {
    if (sql[at] == '\'') is_quoted = !is_quoted;
    if (is_quoted || sql[at] != '?') {
      numbered += sql[at];
      continue;
    }
    const std::string_view rest = sql.substr(at + 1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::int64_t number = ParseInteger(digits).value_or(highest + 1);
    numbered += fmt::format("${}", number);
    highest = std::max(highest, number);
    at += digits.size();
  }
  return numbered;
}

class PreparedStatement final : public Statement {
 public:
  PreparedStatement(Session& session, std::string_view sql)
      : session_(session), sql_(NumberParameters(WithHints(std::string(sql), "postgres"))) {}

  void Bind(std::span<const SqlValue> values, Wanted wanted) override {
    // Outside a transaction there is no later commit to report an error, and no cursor.
    if (!session_.in_transaction) wanted = Wanted::kAllRows;
    if (wanted == Wanted::kNothing) return Send(sql_, values, nullptr);
    if (wanted == Wanted::kRowsInSteps) return OpenCursor(values);
    if (prefetched_ == 0) Prefetch(values);
    --prefetched_;
    TakeAnswer();
  }

  void Prefetch(std::span<const SqlValue> values) override {
    Send(sql_, values, &answers_);
    ++prefetched_;
  }

  void ForgetPrefetched() noexcept override {
    if (std::exchange(prefetched_, 0) > 0) session_.FinishQuietly();
    answers_.clear();
  }

  bool Next() override {
    if (++row_ < rows_.count()) return true;
    if (step_ == 0 || rows_.count() < step_) return false;
    const bool has_room = PQresultMemorySize(rows_.get()) < kMostBytesInStep / 4;
    Fetch(has_room ? std::min(4 * step_, kMostRowsInStep) : step_);
    return Next();
  }

  void Reset() override {
    rows_ = {};
    row_ = -1;
    step_ = 0;
  }

  [[nodiscard]] bool IsNull(int column) const override { return rows_.IsNull(row_, column); }
  [[nodiscard]] std::int64_t Integer(int column) const override {
    return rows_.Integer(row_, column);
  }
  [[nodiscard]] double Real(int column) const override { return rows_.Real(row_, column); }
  [[nodiscard]] std::string_view Bytes(int column) const override {
    return rows_.Bytes(row_, column, buffers_.at(column));
  }

 private:
  void Send(const std::string& sql, std::span<const SqlValue> values, std::deque<Rows>* answers) {
    parameters_.Set(values);
    auto& names = &sql == &sql_ ? names_ : cursor_names_;
    auto name = names.find(parameters_.types());
    if (name == names.end()) {
      name = names.emplace(parameters_.types(), session_.Prepare(sql, parameters_.types())).first;
    }
    session_.SendPrepared(name->second, parameters_, answers);
  }

  // The cursor stays open until the statement's next scan or the end of the transaction.
  void OpenCursor(std::span<const SqlValue> values) {
    if (cursor_generation_ == session_.cursor_generation) session_.Send("CLOSE " + cursor_);
    Send(fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", cursor_, sql_), values, nullptr);
    cursor_generation_ = session_.cursor_generation;
    Fetch(kRowsInFirstStep);
  }

  void Fetch(int rows) {
    session_.Send(fmt::format("FETCH {} FROM {}", rows, cursor_), &answers_);
    TakeAnswer();
    step_ = rows;
  }

  void TakeAnswer() {
    if (answers_.empty()) session_.Finish();
    rows_ = std::move(answers_.front());
    answers_.pop_front();
    row_ = -1;
    if (has_columns()) return;
    buffers_.resize(PQnfields(rows_.get()));
    for (int i = 0; i < PQnfields(rows_.get()); ++i) AddColumn(PQfname(rows_.get(), i));
  }

  Session& session_;
  std::string sql_;
  // The names of the prepared statements, by the types of their parameters.
  std::map<std::vector<Oid>, std::string> names_;
  std::map<std::vector<Oid>, std::string> cursor_names_;
  std::string cursor_ = session_.NewName();
  std::int64_t cursor_generation_ = 0;  // The session's, when the cursor was last opened.
  Parameters parameters_;
  std::deque<Rows> answers_;
  int prefetched_ = 0;
  Rows rows_;
  int row_ = -1;
  int step_ = 0;  // How many rows were asked of the cursor, or 0 if this is no scan.
  mutable std::vector<std::string> buffers_;  // For each column.
};

}  // namespace

std::unique_ptr<Statement> MakeStatement(Session& session, std::string_view sql) {
  return std::make_unique<PreparedStatement>(session, sql);
}

}  // namespace benchwatch::postgres
