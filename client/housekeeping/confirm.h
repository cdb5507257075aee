#pragma once

// What the commands that rewrite or destroy stored history share.

#include <vector>

#include "core/config/command_line.h"
#include "core/model/action.h"

namespace benchwatch::client {

// `options`, followed by the options that ConfirmAndDecide reads.
std::vector<Option> WithConfirmOptions(std::vector<Option> options);

// Asks the daemon what `action` would change, says so, and asks the user before it is done. Throws
// InputError if the user does not agree.
ExitStatus ConfirmAndDecide(const Settings& flags, Action action);

}  // namespace benchwatch::client
