#include "daemon/store/read_pool.h"

#include <atomic>
#include <latch>
#include <thread>

#include "daemon/store/sqlite/sqlite_store.h"
#include "tests/support/helpers.h"

namespace benchwatch::daemon::read_pool_test {
namespace {

constexpr int kLimit = ReadPool::kMostReadersOnServer;

class ReadPoolOnServer : public testing::Test {
 protected:
  TemporaryFolder folder_;
  StoreOpener open_ = SqliteStore(folder_.File("store"));
  std::unique_ptr<StoreConnection> writer_ = open_(StoreAccess::kWrite);
  std::atomic<int> opened_ = 0;
  std::atomic<bool> leads_ = true;
  ReadPool pool_{[this](StoreAccess access) {
                   ++opened_;
                   return open_(access);
                 },
                 {},
                 [this] {
                   if (!leads_) throw ConnectionError({"the lease has ended"});
                 }};
};

TEST_F(ReadPoolOnServer, ManyReadersShareFewConnections) {
  std::atomic<int> entered = 0;
  std::latch go_on(1);
  std::vector<std::jthread> readers(4 * std::size_t{kLimit});
  for (std::jthread& reader : readers) {
    reader = std::jthread([&] {
      pool_.Read([&](Store& /*store*/) {
        ++entered;
        go_on.wait();
      });
    });
  }
  EXPECT_TRUE(Eventually([&] { return entered >= kLimit; }));
  go_on.count_down();
  readers.clear();
  EXPECT_EQ(entered, 4 * kLimit);
  EXPECT_EQ(opened_, kLimit);
}

TEST_F(ReadPoolOnServer, AReadWithinAReadDoesNotWaitForATurn) {
  std::latch all_inside(kLimit);
  std::atomic<int> inner_reads = 0;
  std::vector<std::jthread> readers(kLimit);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&] {
      pool_.Read([&](Store& /*store*/) {
        all_inside.arrive_and_wait();
        pool_.Read([&](Store& /*inner*/) { ++inner_reads; });
      });
    });
  }
  readers.clear();
  EXPECT_EQ(inner_reads, kLimit);
}

TEST_F(ReadPoolOnServer, AnOpenConnectionIsNotReadOnceTheLeaseHasEnded) {
  pool_.Read([](Store& /*store*/) {});
  leads_ = false;
  EXPECT_EQ(ErrorOf([&] { pool_.Read([](Store& /*store*/) {}); }), "the lease has ended");
}

}  // namespace
}  // namespace benchwatch::daemon::read_pool_test
