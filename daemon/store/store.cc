#include "daemon/store/store.h"

#include "daemon/store/schema.h"

namespace benchwatch::daemon {

Store::Store(const std::string& file, Access access)
    : database_(access == Access::kWrite ? OpenForWriting(file) : Database(file)) {}

std::uint64_t Store::UsedBytes() const {
  const auto pragma = [this](const char* sql) { return database_.Integer(sql).value_or(0); };
  return (pragma("PRAGMA page_count") - pragma("PRAGMA freelist_count")) *
         pragma("PRAGMA page_size");
}

}  // namespace benchwatch::daemon
