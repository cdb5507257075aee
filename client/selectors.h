#pragma once

// The flags with which every command selects machines and times.

#include <vector>

#include "core/config/command_line.h"
#include "core/model/selection/period.h"
#include "core/model/selection/selector.h"
#include "core/model/series.h"

namespace benchwatch::client {

// --host, --label and --model, which ReadSelector reads, followed by `options`.
std::vector<Option> WithSelectorOptions(const std::vector<Option>& options);

// The argument HOSTS, which stands for --host, and then the same as WithSelectorOptions.
std::vector<Option> WithHostsArgument(const std::vector<Option>& options);
// Reads those. Throws InputError if none is given, so that nobody acts on all hosts by mistake.
Selector ReadRequiredSelector(const Settings& flags);

// --since and --until, followed by `options`.
std::vector<Option> WithPeriodOptions(const std::vector<Option>& options);
// Reads those two, by this machine's clock.
Period ReadPeriod(const Settings& flags);

// The filter for the series that `selector` selects. One plain name becomes the filter's `host`,
// which every release of the daemon knows.
SeriesFilter FilterFor(Selector selector);

}  // namespace benchwatch::client
