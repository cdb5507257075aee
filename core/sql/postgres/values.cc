#include "core/sql/postgres/values.h"

#include <endian.h>
#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "core/sql/postgres/text_escapes.h"

namespace benchwatch::postgres {
namespace {

// The server's fixed numbers for its types, from its table pg_type.
constexpr Oid kBoolean = 16;
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kSmallint = 21;
constexpr Oid kInteger = 23;
constexpr Oid kText = 25;
constexpr Oid kDouble = 701;

// By the index in SqlValue. The server chooses the type of a NULL that names none.
constexpr std::array<Oid, std::variant_size_v<SqlValue>> kTypes{0,     kBoolean, kBigint, kDouble,
                                                                kText, kBytea,   kText};

// Returns the bytes of a value, or nothing for NULL.
struct Encoder {
  using Bytes = std::optional<std::string_view>;

  Bytes operator()(Null /*null*/) const { return std::nullopt; }
  Bytes operator()(bool value) const { return buffer.assign(1, value ? '\1' : '\0'); }
  Bytes operator()(std::int64_t value) const {
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(htobe64(value));
    return buffer.assign(bytes.data(), bytes.size());
  }
  // SQLite too stores NaN as NULL.
  Bytes operator()(double value) const {
    return std::isnan(value) ? std::nullopt : (*this)(std::bit_cast<std::int64_t>(value));
  }
  Bytes operator()(std::string_view text) const { return EscapeText(text, buffer); }
  Bytes operator()(Blob blob) const { return blob.bytes; }
  Bytes operator()(CompactText compact) const { return (*this)(compact.text); }

  std::string& buffer;
};

std::int64_t ReadBigEndian(std::string_view bytes) {
  if (bytes.empty()) return 0;
  std::uint64_t bits = static_cast<signed char>(bytes[0]) < 0 ? ~std::uint64_t{0} : 0;
  for (const char byte : bytes) bits = (bits << 8U) | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(bits);
}

}  // namespace

void Parameters::Set(std::span<const SqlValue> values) {
  types_.resize(values.size());
  data_.resize(values.size());
  lengths_.resize(values.size());
  formats_.resize(values.size(), /*binary*/ 1);
  buffers_.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto* null = std::get_if<Null>(&values[i]);
    types_[i] = kTypes.at(null != nullptr ? null->type : values[i].index());
    const Encoder::Bytes bytes = std::visit(Encoder{buffers_[i]}, values[i]);
    data_[i] = nullptr;
    if (bytes) data_[i] = bytes->empty() ? "" : bytes->data();
    lengths_[i] = static_cast<int>(bytes.value_or("").size());
  }
}

bool Rows::IsNull(int row, int column) const { return PQgetisnull(get(), row, column) != 0; }

std::string_view Rows::Raw(int row, int column) const {
  return {PQgetvalue(get(), row, column),
          static_cast<std::size_t>(PQgetlength(get(), row, column))};
}

std::int64_t Rows::Integer(int row, int column) const {
  const Oid type = PQftype(get(), column);
  if (type != kBigint && type != kInteger && type != kSmallint && type != kBoolean) {
    throw std::logic_error(fmt::format("the column \"{}\" is no integer", PQfname(get(), column)));
  }
  return ReadBigEndian(Raw(row, column));
}

double Rows::Real(int row, int column) const {
  if (PQftype(get(), column) != kDouble) return static_cast<double>(Integer(row, column));
  return std::bit_cast<double>(ReadBigEndian(Raw(row, column)));
}

std::string_view Rows::Bytes(int row, int column, std::string& buffer) const {
  const std::string_view bytes = Raw(row, column);
  return PQftype(get(), column) == kText ? UnescapeText(bytes, buffer) : bytes;
}

}  // namespace benchwatch::postgres
