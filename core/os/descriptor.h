#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <utility>

namespace benchwatch {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// Reads once, at most 64 KiB, and appends that to `bytes`. Returns what read(2) does.
ssize_t ReadSome(const Descriptor& source, std::string& bytes);

// Throws Error, which names `name`, if not all of `bytes` could be written.
void WriteAll(int descriptor, std::string_view bytes, std::string_view name);

// Raises this process's limit on open descriptors, usually 1024, as far as it may.
void AllowManyDescriptors();

}  // namespace benchwatch
