#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace benchwatch::worker {

// The folder that holds an agent's clones and checkouts. Each has a file beside it that holds its
// size, and whose time says when it was last used. One without that file is unfinished.
class BuildCache {
 public:
  // Creates `folder`. Nothing in `kept` is ever removed. Throws Error.
  BuildCache(std::string folder, std::uint64_t most_bytes, std::vector<std::string> kept);

  [[nodiscard]] static bool IsFinished(const std::string& entry);
  static void MarkFinished(const std::string& entry);
  static void MarkUsed(const std::string& entry);
  static void Remove(const std::string& entry);

  // Removes what was used longest ago until `growing`, as large as it is now, fits with the rest.
  // Throws Error if it cannot fit. A cache without a limit removes nothing.
  void MakeRoomFor(const std::string& growing) const;

  [[nodiscard]] std::vector<std::string> FinishedEntries() const;

 private:
  [[nodiscard]] std::vector<std::string> Entries() const;

  std::string folder_;
  std::uint64_t most_bytes_;
  std::vector<std::string> kept_;
};

}  // namespace benchwatch::worker
