#include "core/import/reading_settings.h"

#include "core/import/parsing/dates_and_numbers.h"
#include "core/job/output_keys.h"

namespace benchwatch {

std::vector<Option> ReadingOptions() {
  return {{"--host", "NAME", "The host of results that name none"},
          {"--commit", "HASH", "The commit of results that name none"},
          {"--branch", "NAME", "The branch of results that name none (the main branch)"},
          {"--time", "TIME", "The time of results that have none, such as 2026-03-01T02:00Z"},
          {"--pool", "NAME", "Stands in for host and device, for machines that come and go"},
          {"--benchmark", "NAME", "The name of results that have none"},
          {.name = "--param",
           .value = "NAME=VALUE",
           .help = "A parameter that the files leave out",
           .repeats = true},
          {"--unit", "UNIT", "The unit of results that have none"},
          {"--better", "lower|higher", "The direction of results that give none"},
          {"--regex", "PATTERN", "Read any text: each match of (?P<value>...) is a sample"},
          {"--date-order", "dmy|mdy", "How to read a date such as 03/04/2026"},
          {"--decimal", "point|comma", "How to read a number such as 1,234"}};
}

ReadingSettings ReadReadingSettings(const Settings& flags) {
  ReadingSettings settings{.benchmark = flags.Text("benchmark").value_or(""),
                           .params = ReadPairs(flags, "param"),
                           .host = flags.Text("host").value_or(""),
                           .branch = flags.Text("branch").value_or(""),
                           .commit = flags.Text("commit").value_or(""),
                           .unit = flags.Text("unit").value_or(""),
                           .better = ReadBetter(flags, "better"),
                           .pool = flags.Text("pool").value_or(""),
                           .regex = ReadValuePattern(flags, "regex")};
  if (const auto order = flags.Choice("date_order", {"dmy", "mdy"})) {
    settings.date_order = order == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  if (const auto mark = flags.Choice("decimal", {"point", "comma"})) {
    settings.decimal_mark = mark == "point" ? '.' : ',';
  }
  if (const auto time = flags.Text("time")) {
    settings.time = ReadSpelledTime(*time, settings.date_order, flags.PlaceOf("time"));
  }
  return settings;
}

}  // namespace benchwatch
