#include "client/commands.h"
#include "client/common.h"
#include "client/upload/checkout_option.h"
#include "core/analysis/incidents/replay.h"
#include "core/config/config_file.h"
#include "core/import/file_walk.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"

namespace benchwatch::client {
namespace {

ExitStatus Detect(const Settings& flags) {
  const auto path = flags.Text("config");
  const Settings file = path ? ReadConfigFile(*path) : Settings();
  Rules rules(file.Table("detection"), file.Tables("rule"));
  rules.Override(flags);
  if (rules.NeedsLabels()) {
    Complain(Error(*path, {"rules that name labels are left out, since results have no labels",
                           "to try such a rule here, name its hosts with `host`"}));
  }
  const std::string main_branch = file.Text("main_branch").value_or("main");

  ReadingSettings settings = ReadReadingSettings(flags);
  CommitFiller filler = ReadCheckoutOption(flags, ResultAge::kOld, settings);
  std::vector<Measurement> measurements;
  const ExitStatus status =
      ForEachResultFile(flags.List("paths"), settings,
                        [&](const std::string& /*path*/, std::vector<ReadResult> results) {
                          for (ReadResult& result : results) {
                            std::string& branch = result.measurement.key.branch;
                            if (branch == main_branch) branch.clear();
                            filler.Fill(result.measurement);
                            measurements.push_back(std::move(result.measurement));
                          }
                        });
  if (measurements.empty()) return MoreUrgent(status, ExitStatus::kNoVerdict);
  const Detection detection = Replay(std::move(measurements), rules);
  flags.Has("json") ? PrintJson(ToJson(detection)) : Print(RenderDetection(detection));
  return status;
}

}  // namespace

Command DetectCommand() {
  return {.name = "detect",
          .summary = "Replay files through the daemon's detector, to see what it would have said",
          .examples = {"benchwatch detect history.csv",
                       "benchwatch export | benchwatch detect - --min-change 2%"},
          .options = WithFileOptions(
              {{"--min-change", "PERCENT", "The smallest change worth reporting (0.5%)"},
               {"--sensitivity", "LEVEL", "low, normal or high (normal)"},
               {"--config", "FILE", "Take these two, and the rules, from a daemon's file"},
               CheckoutOption(ResultAge::kOld),
               JsonOption()}),
          .run = Detect};
}

}  // namespace benchwatch::client
