#include "daemon/store/postgres/move/store_move.h"
#include "daemon/store/postgres/postgres_lease.h"
#include "daemon/store/postgres/postgres_store.h"
#include "daemon/store/postgres_module.h"

namespace benchwatch::daemon {
namespace {

class LinkedPostgresModule final : public PostgresModule {
 public:
  [[nodiscard]] std::string Describe(const std::string& server) const override {
    return postgres::ConnectionString(server).Describe();
  }

  [[nodiscard]] std::unique_ptr<StoreConnection> Open(const std::string& server,
                                                      StoreAccess access) const override {
    return std::make_unique<PostgresStore>(server, access);
  }

  [[nodiscard]] std::unique_ptr<StoreLease> NewLease(const std::string& server,
                                                     const std::string& host) const override {
    return MakePostgresLease(server, host);
  }

  [[nodiscard]] std::unique_ptr<SqlDatabase> Connect(const std::string& server) const override {
    return std::make_unique<postgres::Connection>(postgres::ConnectionString(server),
                                                  postgres::Connection::Access::kWrite);
  }

  void Move(const MoveRequest& request) const override { MoveStore(request); }
};

}  // namespace
}  // namespace benchwatch::daemon

const benchwatch::daemon::PostgresModule* BenchwatchPostgresModule() {
  static const benchwatch::daemon::LinkedPostgresModule module;
  return &module;
}
