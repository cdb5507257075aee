#include "core/base/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>

#include "core/base/files.h"

namespace benchwatch {

int ProbeSocket(const std::string& path) {
  if (path.size() > kLongestSocketPath) return ENAMETOOLONG;
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, kLongestSocketPath);
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
    return 0;
  }
  return errno == EAGAIN ? 0 : errno;  // A full backlog still means that somebody listens.
}

}  // namespace benchwatch
