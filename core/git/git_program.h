#pragma once

#include <string>
#include <vector>

#include "core/base/time.h"

namespace benchwatch {

struct GitOutput {
  int status = 0;
  std::string output;
  std::string errors;  // The end of stderr.
};

// Runs `git -C folder arguments...` to its end. Git takes no optional locks, asks for no password,
// answers in English, and ignores the variables with which a hook points it at another repository.
// Throws Error if git is not installed, or has not ended after `timeout`.
GitOutput RunGit(const std::string& folder, const std::vector<std::string>& arguments,
                 Duration timeout = std::chrono::minutes(2));

}  // namespace benchwatch
