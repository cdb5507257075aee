#include "client/decisions/unknown_hosts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/base/text.h"
#include "core/model/selection/host_list.h"

namespace benchwatch::client {
namespace {

// "08-10,20" stands for 08, 09, 10 and 20.
std::vector<std::string> NumbersOfRanges(const std::string& ranges) {
  std::vector<std::string> numbers;
  for (const std::string& range : Split(ranges, ",")) {
    const std::vector<std::string> ends = Split(range, "- ");
    if (ends.empty()) continue;
    const std::int64_t last = ParseInteger(ends.back()).value_or(-1);
    for (std::int64_t number = ParseInteger(ends.front()).value_or(0); number <= last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
  }
  return numbers;
}

// The names and shell patterns that a list stands for.
std::vector<std::string> SpellOutHostList(const std::string& list) {
  std::vector<std::string> all;
  std::vector<std::string> begun{""};
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at == list.size() || list[at] == ',') {
      for (const std::string& name : begun) all.emplace_back(Trim(name));
      begun.assign(1, "");
      continue;
    }
    const std::size_t close = list[at] == '[' ? list.find(']', at) : std::string::npos;
    const std::string piece = list.substr(at, close == std::string::npos ? 1 : close - at + 1);
    at += piece.size() - 1;
    std::vector<std::string> endings{piece};
    if (const HostList brackets(piece); !brackets.problem() && brackets.is_list())
      endings = NumbersOfRanges(piece.substr(1, piece.size() - 2));
    std::vector<std::string> longer;
    for (const std::string& name : begun) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    begun = std::move(longer);
  }
  return all;
}

}  // namespace

std::vector<std::string> UnknownHosts(const std::string& list,
                                      const std::vector<std::string>& hosts) {
  if (list.empty() || std::ranges::binary_search(hosts, list)) return {};
  std::vector<std::string> names = SpellOutHostList(list);
  std::erase_if(names, [&hosts](const std::string& name) {
    if (IsPlainName(name)) return std::ranges::binary_search(hosts, name);
    const HostList pattern(name);
    return std::ranges::any_of(
        hosts, [&pattern](const std::string& host) { return pattern.Matches(host); });
  });
  return names;
}

}  // namespace benchwatch::client
