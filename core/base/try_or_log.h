#pragma once

#include "core/base/error.h"
#include "core/base/log.h"

namespace benchwatch {

// Runs `work`. If it throws anything, this logs "<failure>: <cause>" and returns false. Use it
// wherever an exception has no caller to go to: at the top of a thread, or in a library's callback.
template <typename Work>
bool TryOrLog(const Log& log, std::string_view failure, const Work& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    log.Warn(std::string(failure) + ": " + OneLine(error));
  } catch (...) {
    log.Warn(std::string(failure) + ": an exception of an unknown type");
  }
  return false;
}

}  // namespace benchwatch
