#pragma once

#include <string>
#include <vector>

#include "core/model/selection/selector.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// A card, and the hosts that it has been in.
struct FoundDevice {
  std::string id;
  std::vector<std::string> hosts;
};

// The one selected device that `name` stands for, in service or not: by its whole id, its serial
// number, its number on its host, or the start of its id, in that order. Throws InputError if there
// is none, or several.
FoundDevice FindDevice(Store& store, const std::string& name, const Selector& selector);

}  // namespace benchwatch::daemon
