#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/import/parsing/source.h"

namespace benchwatch {

// One sample, as text: a row of our CSV, or a match of a user's expression.
struct Record {
  std::size_t line = 0;
  TextMap fields;  // "value", and fields of a result line. None is empty.
  TextMap params;
};

// Whether `name` is "value" or a field of a result line that a record can hold.
bool IsRecordField(std::string_view name);

// Adds the samples of `part` to `run`, in the unit of `run`. Throws InputError, blaming `place`, if
// they do not convert to it.
void AddSamples(const Measurement& part, const std::string& place, Measurement& run);

// Turns the records of one file into results. Those of one series that share a `run` or an `id`
// are samples of one result.
class RecordReader {
 public:
  RecordReader(Source& source, bool one_run) : source_(source), one_run_(one_run) {}
  // For a piece of a file, which has been surveyed as a whole.
  RecordReader(Source& source, std::optional<DateOrder> date_order, std::optional<char> mark)
      : source_(source), one_run_(false), date_order_(date_order), decimal_mark_(mark) {}

  // Call this for every record before the first Read: one clear date or number settles the rest.
  void Survey(const Record& record);

  void Read(const Record& record);

 private:
  void CheckIsSameRun(const Measurement& run, const Measurement& next);

  Source& source_;
  bool one_run_;  // Records that name no run belong together.
  bool warned_of_mixed_run_ = false;
  std::optional<DateOrder> date_order_ = source_.settings().date_order;
  std::optional<char> decimal_mark_ = source_.settings().decimal_mark;
  std::map<std::tuple<SeriesKey, std::string, std::string, Outcome>, std::size_t> runs_;
};

}  // namespace benchwatch
