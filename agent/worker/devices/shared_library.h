#pragma once

#include <string>
#include <vector>

namespace benchwatch {

// A library loaded at run time. It stays loaded until the process ends, because vendor libraries
// leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // Takes the first of `names` that loads.
  explicit SharedLibrary(const std::vector<std::string>& names);

  [[nodiscard]] bool loaded() const { return handle_ != nullptr; }
  // Why the first name did not load.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // Null if the library has no such function.
  template <typename Function>
  [[nodiscard]] Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(Address(name));
  }

  // Throws Error if the library has no such function.
  template <typename Function>
  [[nodiscard]] Function* Get(const char* name) const {
    if (Address(name) == nullptr) ThrowMissing(name);
    return Find<Function>(name);
  }

 private:
  [[nodiscard]] void* Address(const char* name) const;
  [[noreturn]] void ThrowMissing(const char* name) const;

  void* handle_ = nullptr;
  std::string name_;
  std::string failure_;
};

}  // namespace benchwatch
