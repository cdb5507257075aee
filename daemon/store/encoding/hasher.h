#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace benchwatch::daemon {

// A fast hash for noticing changes. Its values may differ between releases.
class Hasher {
 public:
  template <typename... Parts>
  void Add(const Parts&... parts) {
    (Mix(parts), ...);
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  void Mix(std::uint64_t part) {
    value_ = (value_ ^ part) * 0x9E3779B97F4A7C15;
    value_ ^= value_ >> 29U;
  }
  void Mix(const std::string& text) { Mix(std::hash<std::string>()(text)); }
  void Mix(const std::map<std::string, std::string>& map) {
    Mix(map.size());
    for (const auto& [name, text] : map) Add(name, text);
  }
  template <typename Item>
  void Mix(const std::vector<Item>& items) {
    Mix(items.size());
    for (const Item& item : items) Mix(item);
  }

  std::uint64_t value_ = 0x243F6A8885A308D3;
};

}  // namespace benchwatch::daemon
