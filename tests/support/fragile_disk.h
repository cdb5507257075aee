#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace benchwatch {

// While it lives, every database that this process opens goes through it. It knows what has been
// synced, and so what a power cut would leave, and it can make one I/O fail. One at a time.
class FragileDisk {
 public:
  FragileDisk();
  FragileDisk(const FragileDisk&) = delete;
  FragileDisk& operator=(const FragileDisk&) = delete;
  ~FragileDisk();

  // Of the reads, writes, syncs and truncations from now on, counted from 1.
  void FailOperation(std::int64_t number);
  [[nodiscard]] bool has_failed() const;

  // Writes into `folder` each file as it would be found after a power cut now: what was synced,
  // and of the later writes about `share_kept`, chosen by `seed`.
  void CopyRemains(const std::string& folder, double share_kept = 0, unsigned seed = 0) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace benchwatch
