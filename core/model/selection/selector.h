#pragma once

#include <map>
#include <string>
#include <vector>

namespace benchwatch {

class Settings;

// Selects machines and their devices, in the same way in commands, pages and config files. All
// parts must match, and an empty part selects all.
struct Selector {
  std::string hosts;                          // As HostList reads it.
  std::map<std::string, std::string> labels;  // Each value is read like `hosts`.
  // As MatchesModel reads it. Where whole hosts are selected, one such device is enough.
  std::string model;

  [[nodiscard]] bool empty() const { return hosts.empty() && labels.empty() && model.empty(); }
  bool operator==(const Selector&) const = default;
};

bool MatchesLabels(const std::map<std::string, std::string>& wanted,
                   const std::map<std::string, std::string>& labels);

// `pattern` holds shell patterns, with commas between them, for any part of the name in any case.
// One that begins with "=" is for the whole name. An unknown model matches only an empty pattern.
bool MatchesModel(const std::string& pattern, const std::string& model);

// The keys of a config table that ReadSelector reads: host, labels and model.
std::vector<std::string> SelectorKeys();

// Reads those keys, or the flags --host, --label and --model. Throws InputError.
Selector ReadSelector(const Settings& settings);

// The setting `key` as a host list, or "" if it is absent. Throws InputError.
std::string ReadHostList(const Settings& settings, const std::string& key);

// Throws InputError for a selector from elsewhere that ReadSelector would have refused.
void CheckSelector(const Selector& selector);

// Whether a daemon from before selectors would take this one to mean other hosts.
bool NeedsNewDaemon(const Selector& selector);

// "host gpu[01-12], label rack=r3, model H100", or "" if it is empty.
std::string ToString(const Selector& selector);

}  // namespace benchwatch
