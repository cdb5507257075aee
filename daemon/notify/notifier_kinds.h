#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/settings.h"
#include "daemon/notify/notifier.h"

namespace benchwatch {

// What the "kind" of a [[notify]] table can name.
struct NotifierKind {
  std::string name;
  std::vector<std::string> keys;                       // Those of its own.
  std::unique_ptr<Notifier> (*make)(const Settings&);  // Throws InputError.
};

std::vector<NotifierKind> NotifierKinds();

}  // namespace benchwatch
