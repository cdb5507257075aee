#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/detection/settings.h"
#include "core/config/settings.h"
#include "core/model/incident.h"
#include "core/model/pattern.h"

namespace benchwatch {

// The detector settings from the [detection] table and the [[rule]] tables of the daemon's file.
class Rules {
 public:
  Rules() = default;
  explicit Rules(const DetectorSettings& defaults) : defaults_(defaults) {}

  // `detection` may have other keys too. Throws InputError.
  Rules(const Settings& detection, const std::vector<Settings>& rules);

  // The keys of [detection] that are read here.
  static std::vector<std::string> DefaultKeys();

  // Takes those keys from a command line.
  void Override(const Settings& flags);

  // Every rule that matches applies, in order, so a later one wins. `model` is that of the series'
  // device; if it is empty, no rule that names a model matches. `labels` are those of its host.
  [[nodiscard]] DetectorSettings For(const Series& series, const std::string& model = "",
                                     const TextMap& labels = {}) const;

  // The severity that the last matching rule sets for such a finding, if any does. `subject` is a
  // series, or is made by SubjectOf.
  [[nodiscard]] std::optional<Severity> SeverityFor(IncidentKind kind, const Series& subject,
                                                    const std::string& model,
                                                    const TextMap& labels) const;
  [[nodiscard]] bool SetsSeverity() const;

  // Whether any rule names a label.
  [[nodiscard]] bool NeedsLabels() const;

  // Whether the model of the series' device can make a difference to For.
  [[nodiscard]] bool NeedsModel(const SeriesKey& key) const;

  // Describes the rules for --check-config.
  [[nodiscard]] std::string Describe() const;

 private:
  struct Limit {
    double value = 0;
    std::string unit;  // This is empty if the limit is in the series' unit.
  };
  struct Rule {
    SeriesPattern pattern;
    std::optional<double> min_change_percent;
    std::optional<double> caution;
    std::optional<Method> method;
    std::optional<Limit> at_least;
    std::optional<Limit> at_most;
    std::optional<bool> notify_counters;
    std::optional<Severity> severity;
    std::vector<IncidentKind> kinds;  // Those that get the severity. Empty for all.
  };

  static Rule ReadRule(const Settings& table);
  static bool Applies(const Rule& rule, const Series& series, const std::string& model,
                      const TextMap& labels);
  static std::string DescribeEffects(const Rule& rule);
  static std::optional<Limit> ReadLimit(const Settings& table, const std::string& key);

  DetectorSettings defaults_;
  std::vector<Rule> rules_;
};

}  // namespace benchwatch
