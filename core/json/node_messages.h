#pragma once

// What passes over an agent's local socket, a line each way. Both ends come from one release, so
// these forms may change freely. Decoding throws InputError.

#include <string>
#include <string_view>

#include "core/model/node.h"

namespace benchwatch {

std::string EncodeNodeRequest(const NodeRequest& request);
NodeRequest DecodeNodeRequest(std::string_view line);

std::string EncodeNodeState(const NodeState& state);
std::string EncodeNodeError(const std::string& error);
// Throws Error if the line is one that EncodeNodeError gave.
NodeState DecodeNodeState(std::string_view line);

}  // namespace benchwatch
