#include "core/sql/postgres/copy_format.h"

#include <endian.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/sql/postgres/text_escapes.h"

namespace benchwatch::postgres {
namespace {

// The signature, the flags, and the length of an extension to the header.
constexpr std::string_view kCopyHeader("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19);
constexpr std::size_t kColumnCountBytes = 2;
constexpr std::size_t kFieldLengthBytes = 4;
// As a number of columns it ends the data, and as a length it stands for NULL.
constexpr std::int64_t kNothingFollows = -1;

void AppendNumber(std::int64_t number, std::size_t size, std::string& data) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(htobe64(number));
  data.append(bytes.data() + bytes.size() - size, size);
}

void AppendNumberField(std::int64_t number, std::size_t size, std::string& data) {
  AppendNumber(static_cast<std::int64_t>(size), kFieldLengthBytes, data);
  AppendNumber(number, size, data);
}

void AppendBytesField(std::string_view bytes, std::string& data) {
  AppendNumber(std::ssize(bytes), kFieldLengthBytes, data);
  data += bytes;
}

std::string_view TakeBytes(std::size_t size, std::string_view& message) {
  if (size > message.size()) throw StoreError({"PostgreSQL has sent a row that is cut short"});
  return std::exchange(message, message.substr(size)).substr(0, size);
}

// A signed number of one to eight bytes.
std::int64_t NumberIn(std::string_view bytes) {
  std::uint64_t bits = 0;
  if (bytes.empty() || bytes.size() > sizeof bits) {
    throw StoreError({"PostgreSQL has sent a number of an unknown size"});
  }
  std::memcpy(&bits, bytes.data(), bytes.size());
  return static_cast<std::int64_t>(be64toh(bits)) >> (8 * (sizeof bits - bytes.size()));
}

SqlValue DecodeField(std::string_view bytes, ColumnType type, std::string& buffer) {
  if (type == ColumnType::kText) return UnescapeText(bytes, buffer);
  if (type == ColumnType::kBytea) return Blob{bytes};
  const std::int64_t number = NumberIn(bytes);
  if (type == ColumnType::kBoolean) return ToSqlValue(number != 0);
  if (type != ColumnType::kDouble) return number;
  // Both drivers store NaN as NULL.
  const auto real = std::bit_cast<double>(number);
  return std::isnan(real) ? SqlValue(Null()) : SqlValue(real);
}

}  // namespace

std::optional<ColumnType> ColumnTypeNamed(std::string_view name) {
  if (name == "boolean") return ColumnType::kBoolean;
  if (name == "smallint") return ColumnType::kSmallint;
  if (name == "bigint") return ColumnType::kBigint;
  if (name == "double precision") return ColumnType::kDouble;
  if (name == "text") return ColumnType::kText;
  if (name == "bytea") return ColumnType::kBytea;
  return std::nullopt;
}

void CopyEncoder::BeginRow(std::size_t columns) {
  if (data_.empty()) data_ = kCopyHeader;
  AppendNumber(static_cast<std::int64_t>(columns), kColumnCountBytes, data_);
}

void CopyEncoder::Add(const SqlValue& value, ColumnType type) {
  if (std::holds_alternative<Null>(value)) {
    return AppendNumber(kNothingFollows, kFieldLengthBytes, data_);
  }
  switch (type) {
    case ColumnType::kBoolean:
      return AppendNumberField(std::get<bool>(value) ? 1 : 0, 1, data_);
    case ColumnType::kSmallint:
      return AppendNumberField(std::get<std::int64_t>(value), sizeof(std::int16_t), data_);
    case ColumnType::kBigint:
      return AppendNumberField(std::get<std::int64_t>(value), sizeof(std::int64_t), data_);
    case ColumnType::kDouble:
      return AppendNumberField(std::bit_cast<std::int64_t>(std::get<double>(value)), sizeof(double),
                               data_);
    case ColumnType::kText:
      return AppendBytesField(EscapeText(std::get<std::string_view>(value), buffer_), data_);
    case ColumnType::kBytea:
      return AppendBytesField(std::get<Blob>(value).bytes, data_);
  }
}

std::string CopyEncoder::Finish() {
  AppendNumber(kNothingFollows, kColumnCountBytes, data_);
  return std::exchange(data_, {});
}

CopyDecoder::CopyDecoder(std::vector<ColumnType> types)
    : types_(std::move(types)), row_(types_.size()), buffers_(types_.size()) {}

bool CopyDecoder::Decode(std::string_view message) {
  if (!std::exchange(has_read_header_, true)) TakeBytes(kCopyHeader.size(), message);
  if (NumberIn(TakeBytes(kColumnCountBytes, message)) == kNothingFollows) return false;
  for (std::size_t i = 0; i < types_.size(); ++i) {
    const std::int64_t length = NumberIn(TakeBytes(kFieldLengthBytes, message));
    row_[i] = length == kNothingFollows
                  ? SqlValue(Null())
                  : DecodeField(TakeBytes(length, message), types_[i], buffers_[i]);
  }
  return true;
}

}  // namespace benchwatch::postgres
