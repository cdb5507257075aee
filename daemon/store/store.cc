#include "daemon/store/store.h"

#include "daemon/store/schema.h"

namespace benchwatch {

Store::Store(const std::string& file, Access access)
    : database_(access == Access::kWrite ? Database(file, StoreSchema()) : Database(file)) {}

}  // namespace benchwatch
