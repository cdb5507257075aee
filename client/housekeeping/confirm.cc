#include "client/housekeeping/confirm.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <string>
#include <utility>

#include "client/common.h"
#include "client/decisions/decide.h"
#include "core/base/text.h"
#include "core/json/view_json.h"
#include "core/os/accounts.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

std::string DescribePreview(const Action& preview) {
  const std::string results = Count(preview.affected, "result");
  std::string text;
  if (preview.kind == ActionKind::kRename) {
    text = fmt::format("This would rename {} series with {}", preview.series_count, results);
    if (preview.merged > 0) {
      text +=
          fmt::format(", and join {} for good with a series that has the new name", preview.merged);
    }
  } else if (preview.kind == ActionKind::kUndoImport) {
    text =
        fmt::format("This would delete {} from {} series, for good", results, preview.series_count);
  } else {
    text =
        fmt::format("This would delete {} series with {}, for good", preview.series_count, results);
  }
  text += preview.series_names.empty() ? ".\n" : ":\n";
  for (const std::string& name : preview.series_names) text += "  " + Printable(name) + "\n";
  const std::int64_t more = preview.series_count - std::ssize(preview.series_names);
  return more > 0 ? text + fmt::format("  and {} more\n", more) : text;
}

// A rename deletes nothing, and can be undone unless it joins two series.
bool MustAsk(const Action& preview) {
  return preview.kind != ActionKind::kRename || preview.merged > 0;
}

void Ask(const Action& preview) {
  std::cerr << DescribePreview(preview) << "Go on? [y/N] " << std::flush;
  std::string line;
  std::getline(std::cin, line);
  if (isatty(STDIN_FILENO) != 1 || std::cin.eof()) std::cerr << "\n";
  const std::string answer = Lower(Trim(line));
  if (answer == "y" || answer == "yes") return;
  throw InputError({"nothing was changed", "answer y, or in a script add --yes"});
}

}  // namespace

std::vector<Option> WithConfirmOptions(std::vector<Option> options) {
  options.insert(options.end(), {{"--dry-run", "", "Only say what would change"},
                                 {"--yes", "", "Do not ask first"}});
  return WithActionOptions(std::move(options));
}

ExitStatus ConfirmAndDecide(const Settings& flags, Action action) {
  if (flags.Has("yes") && !flags.Has("dry_run")) return Decide(flags, std::move(action));
  Action question = action;
  question.who = flags.Text("who").value_or(UserName());
  question.preview = true;
  const Action preview = DaemonClient(FindDaemon(flags)).Act(question);
  if (flags.Has("dry_run")) {
    flags.Has("json") ? PrintJson(ToJson(preview)) : Print(DescribePreview(preview));
    return ExitStatus::kFine;
  }
  if (MustAsk(preview)) Ask(preview);
  action.series_count = preview.series_count;
  return Decide(flags, std::move(action));
}

}  // namespace benchwatch::client
