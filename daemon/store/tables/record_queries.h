#pragma once

#include "core/model/views.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

class RecordQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // Whether the series has ever had a change or a finding. Most have not, and this one question
  // then saves one for each kind.
  [[nodiscard]] bool HasChangeOrFinding(const Series& series) const {
    constexpr std::string_view kSql =
        "SELECT 1 FROM changes WHERE series = ?1 UNION ALL "
        "SELECT 1 FROM findings /*sqlite INDEXED BY findings_by_subject*/ "
        "WHERE host = ?2 AND series = ?1 LIMIT 1";
    return database_.Select(kSql, series.id, series.key.host).Next();
  }
};

}  // namespace benchwatch::daemon
