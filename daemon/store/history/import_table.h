#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/model/import_record.h"
#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The runs that one batch added to one series.
struct AddedRuns {
  SeriesId series = 0;
  std::int64_t first_sequence = 0;
  std::int64_t last_sequence = 0;
  std::int64_t count = 0;
};

// Which import stored which runs.
class ImportTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Adds one batch to the import of `label`. Without a token, the batch is an import of its own.
  void Record(const ImportLabel& label, std::span<const AddedRuns> added, TimePoint now);
  void MarkUndone(std::int64_t id, TimePoint now);

  // The latest `most`, oldest first.
  [[nodiscard]] std::vector<ImportRecord> Latest(int most) const;
  // Throws InputError if there is no such import.
  [[nodiscard]] ImportRecord Get(std::int64_t id) const;
  [[nodiscard]] std::vector<SeriesId> SeriesOf(std::int64_t id) const;
};

}  // namespace benchwatch::daemon
