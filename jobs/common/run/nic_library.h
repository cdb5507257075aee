#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/base/time.h"
#include "core/model/series.h"
#include "jobs/device/nic_port.h"

namespace benchwatch::jobs {

// Loads the UCX module. Throws Error, with a remedy, if it or UCX itself is not installed.
std::unique_ptr<NicLibrary> LoadNicLibrary();

// As NicLibrary::Open, but throws Error, with a remedy, if UCX cannot use `nic`.
std::unique_ptr<NicPort> OpenNic(NicLibrary& library, const std::string& nic,
                                 const TextMap& settings = {});

// What a result records of the way that its data took.
TextMap NicEnvironment(NicLibrary& library, const std::string& nic, const std::string& transport);

// Sleeps until one of `ports` has work, or `descriptor` is readable, or `longest` has passed.
// `descriptor` may be -1. Returns whether it is readable.
bool SleepOnPorts(std::span<NicPort* const> ports, int descriptor, Duration longest);

}  // namespace benchwatch::jobs
