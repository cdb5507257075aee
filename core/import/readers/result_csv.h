#pragma once

#include <memory>

#include "core/import/parsing/source.h"

namespace benchwatch {

// Reads our CSV from a file that comes in one or more pieces, each of whole rows. Give every piece
// to Survey, and then every piece to Read, both in the file's order. Calls throw InputError.
class ResultCsv {
 public:
  // Null if there is no header near the top of `first_piece`.
  static std::unique_ptr<ResultCsv> Find(Source& first_piece);

  virtual ~ResultCsv() = default;

  [[nodiscard]] virtual std::size_t header_line() const = 0;

  // Looks for a date or a number that settles how the file's others are written.
  virtual void Survey(Source& piece, bool is_last) = 0;

  // Adds the rows to the piece's results. A run whose rows lie in several pieces gives a result in
  // each of them.
  virtual void Read(Source& piece, bool is_last) = 0;
};

}  // namespace benchwatch
