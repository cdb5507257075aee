#include "client/selectors.h"

#include <utility>

#include "client/common.h"
#include "core/base/clock.h"
#include "core/model/selection/host_list.h"

namespace benchwatch::client {
namespace {

std::vector<Option> FollowedBy(std::vector<Option> first, const std::vector<Option>& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

}  // namespace

std::vector<Option> WithSelectorOptions(const std::vector<Option>& options) {
  return FollowedBy(
      {{"--host", "HOSTS", "Only these hosts, such as n1,n2 or 'gpu[01-12,20]' or 'rack3-*'"},
       Repeatable({"--label", "NAME=VALUE", "Only hosts with this label"}),
       {"--model", "MODEL", "Only devices with this in their model's name, or their hosts"}},
      options);
}

std::vector<Option> WithHostsArgument(const std::vector<Option>& options) {
  return FollowedBy({{"hosts", "HOSTS", "The same as --host"}}, WithSelectorOptions(options));
}

Selector ReadRequiredSelector(const Settings& flags) {
  Selector selector = ReadSelector(flags);
  if (flags.Has("hosts") && flags.Has("host")) {
    throw flags.Mistake("host", {"the hosts are named twice", "make one list, such as n1,n2"});
  }
  if (flags.Has("hosts")) selector.hosts = ReadHostList(flags, "hosts");
  if (!selector.empty()) return selector;
  throw flags.Mistake("hosts", {"no hosts are selected",
                                "name them, use --label or --model, or write '*' for all"});
}

std::vector<Option> WithPeriodOptions(const std::vector<Option>& options) {
  return FollowedBy(
      {{"--since", "TIME", "Only from this time on, such as 2026-03-01, or 7d for 7 days ago"},
       {"--until", "TIME", "Only before this time"}},
      options);
}

Period ReadPeriod(const Settings& flags) {
  return benchwatch::ReadPeriod(flags, SystemClock().Now());
}

SeriesFilter FilterFor(Selector selector) {
  SeriesFilter filter;
  if (IsPlainName(selector.hosts)) filter.host = std::exchange(selector.hosts, "");
  filter.selector = std::move(selector);
  return filter;
}

}  // namespace benchwatch::client
