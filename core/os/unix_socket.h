#pragma once

#include <sys/types.h>

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/os/files.h"

namespace benchwatch {

// The longest path that a Unix socket can have.
inline constexpr std::size_t kLongestSocketPath = 107;

// 0 if something accepts connections at `path`; otherwise the errno that says why not.
int ProbeSocket(const std::string& path);

// Connecting, reading and writing on any socket give up after `patience`.
void SetPatience(const Descriptor& socket, Duration patience);

// Sends one line, and returns the line that answers it. Throws Error with the reason.
std::string AskSocket(const std::string& path, const std::string& line, Duration patience);

// Answers one line on each connection. Anybody who can reach its folder may connect.
class LineServer {
 public:
  struct Request {
    Descriptor connection;
    uid_t user = 0;
    std::string line;

    void Answer(const std::string& text) const;
  };

  // Replaces a dead socket. Throws Error if it cannot listen.
  explicit LineServer(std::string path);
  LineServer(const LineServer&) = delete;
  LineServer& operator=(const LineServer&) = delete;
  ~LineServer();

  // Nothing if no whole request has come within `timeout`, or at `stop`. A caller that dawdles
  // holds up no other.
  std::optional<Request> Next(Duration timeout, const std::stop_token& stop);

 private:
  std::string path_;
  Descriptor listener_;
  std::vector<Request> unfinished_;
};

}  // namespace benchwatch
