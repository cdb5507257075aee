#include "core/os/descriptor.h"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/base/error.h"

namespace benchwatch {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

ssize_t ReadSome(const Descriptor& source, std::string& bytes) {
  std::array<char, 65536> block{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(source.get(), block.data(), block.size()));
  if (count > 0) bytes.append(block.data(), count);
  return count;
}

void WriteAll(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      throw Error(name, {.cause = "cannot be written: " + SystemMessage(errno)});
    }
  }
}

void AllowManyDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace benchwatch
