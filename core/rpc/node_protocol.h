#pragma once

// What passes over an agent's local socket. A connection carries one request and one answer. Each
// is a line that names the protocol's version, and then a message of node.proto, which ends where
// its sender shuts the stream down.

#include <string>
#include <string_view>

#include "core/model/node.h"

namespace benchwatch {

inline constexpr std::string_view kNodeProtocolLine = "benchwatch-node 2\n";

// The whole answer to a request that starts with another line. Version 1 was one line of JSON each
// way, so its clients print this error too.
inline constexpr std::string_view kOtherVersionAnswer =
    R"({"error": "the running agent is of another release than this program; )"
    R"(install the same release of both, and restart the agent"})"
    "\n";

std::string EncodeNodeRequest(const NodeRequest& request);
std::string EncodeNodeAnswer(const NodeState& state);
std::string EncodeNodeError(const std::string& error);

// Both throw Error if `bytes` are garbled or of another version.
NodeRequest DecodeNodeRequest(std::string_view bytes);
// This also throws the error that the agent has answered with.
NodeState DecodeNodeAnswer(std::string_view bytes);

}  // namespace benchwatch
