#pragma once

// Finding the daemon, common options and printing, which most commands need.

#include <string>
#include <string_view>

#include "core/config/command_line.h"
#include "core/json/json.h"
#include "core/model/series.h"
#include "core/rpc/address.h"

namespace benchwatch {
class DaemonClient;
}

namespace benchwatch::client {

// Where `benchwatch local` keeps its data unless it is told otherwise.
std::string LocalStateFolder();

// The daemon that the user named, or else the one of `benchwatch local`, or else the system's.
// Throws Error if none is named and neither answers.
Address FindDaemon(const Settings& flags);

// Says on stderr if the daemon's store has a problem, since its answers may then be incomplete.
void WarnOfStoreProblem(const DaemonClient& daemon);

Option JsonOption();
Option Required(Option option);
Option Repeatable(Option option);

// The argument "paths", then `own`, then the flags that ReadReadingSettings reads.
std::vector<Option> WithFileOptions(std::vector<Option> own);

// The options that ReadFilter reads, followed by `options`.
std::vector<Option> WithFilterOptions(const std::vector<Option>& options);
SeriesFilter ReadFilter(const Settings& flags);

// Warns if `filter` matches no series and no host, so that a misspelt name does not look like good
// news.
void WarnIfNothingMatches(const DaemonClient& daemon, const SeriesFilter& filter);

// These write to standard output at once. They throw Error if they cannot.
void Print(std::string_view text);
void PrintJson(const Json& json);

int TerminalColumns();

}  // namespace benchwatch::client
