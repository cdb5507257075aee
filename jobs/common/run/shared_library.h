#pragma once

#include <string>
#include <vector>

namespace benchwatch::jobs {

// A library loaded at run time. It stays loaded until the process ends, because vendor libraries
// leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // Takes the first of `names` that loads.
  explicit SharedLibrary(const std::vector<std::string>& names);

  [[nodiscard]] bool loaded() const { return handle_ != nullptr; }

  // These two return null if the library has no such function.
  [[nodiscard]] void* Address(const char* name) const;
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

  // Calls a C function that returns 0 for success, and whose parameters have exactly these types.
  // False if it fails, or if there is no such function.
  template <typename... Arguments>
  bool Try(const char* name, Arguments... arguments) const {
    auto* function = Find<int(Arguments...)>(name);
    return function != nullptr && function(arguments...) == 0;
  }

 private:
  [[noreturn]] void ThrowMissing(const char* name) const;

  void* handle_ = nullptr;
  std::string name_;
  std::string failure_;  // Why the first name did not load.
};

// `stem` with each of `versions`: first wherever the loader looks, and then in `folder`.
std::vector<std::string> LibraryNames(const std::string& stem, const std::vector<int>& versions,
                                      const std::string& folder);

std::string RocmLibraryFolder();

}  // namespace benchwatch::jobs
