#include "core/analysis/detection/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace benchwatch {
namespace {

constexpr double kLargestMinChange = 1000;

const std::vector<std::string>& MethodNames() {
  static const std::vector<std::string> names{"auto", "mood", "limits"};
  return names;
}

std::optional<double> ReadCaution(const Settings& table) {
  const auto sensitivity = table.Choice("sensitivity", {"low", "normal", "high"});
  if (!sensitivity) return std::nullopt;
  return *sensitivity == "low" ? 1.6 : *sensitivity == "high" ? 0.7 : 1;
}

std::string_view Sensitivity(double caution) {
  return caution > 1 ? "low" : caution < 1 ? "high" : "normal";
}

}  // namespace

Rules::Rules(const Settings& detection, const std::vector<Settings>& rules) {
  Override(detection);
  for (const Settings& table : rules) rules_.push_back(ReadRule(table));
}

std::vector<std::string> Rules::DefaultKeys() { return {"min_change", "sensitivity"}; }

void Rules::Override(const Settings& flags) {
  defaults_.min_change_percent =
      flags.Percent("min_change", kLargestMinChange).value_or(defaults_.min_change_percent);
  defaults_.caution = ReadCaution(flags).value_or(defaults_.caution);
}

Rules::Rule Rules::ReadRule(const Settings& table) {
  std::vector<std::string> keys = PatternKeys();
  keys.insert(keys.end(), {"min_change", "sensitivity", "method", "at_least", "at_most",
                           "notify_counters", "severity", "kinds"});
  table.AllowOnly(keys);
  Rule rule{.pattern = ReadPattern(table),
            .min_change_percent = table.Percent("min_change", kLargestMinChange),
            .caution = ReadCaution(table),
            .at_least = ReadLimit(table, "at_least"),
            .at_most = ReadLimit(table, "at_most"),
            .notify_counters = table.Switch("notify_counters"),
            .severity = ReadSeverity(table, "severity"),
            .kinds = ReadIncidentKinds(table, "kinds")};
  if (!rule.kinds.empty() && !rule.severity) {
    throw table.Mistake("kinds", {"kinds only says which incidents get the rule's severity",
                                  "add a severity, or leave this out"});
  }
  if (const auto name = table.Choice("method", MethodNames())) {
    rule.method =
        static_cast<Method>(std::ranges::find(MethodNames(), *name) - MethodNames().begin());
  }
  const bool has_limit = rule.at_least || rule.at_most;
  if (has_limit && !rule.method) rule.method = Method::kLimits;
  if (has_limit != (rule.method == Method::kLimits)) {
    throw table.Mistake("method",
                        {has_limit ? "this method has no use for limits" : "there is no limit",
                         "method = \"limits\" goes with at_least or at_most"});
  }
  if (rule.at_least && rule.at_most) {
    const auto factor = ConversionFactor(rule.at_least->unit, rule.at_most->unit);
    if (!factor || rule.at_least->value * *factor > rule.at_most->value) {
      throw table.Mistake("at_most", {"no value lies within these limits",
                                      "give both in like units, with at_least the smaller"});
    }
  }
  return rule;
}

std::optional<Rules::Limit> Rules::ReadLimit(const Settings& table, const std::string& key) {
  const auto text = table.Text(key);
  if (!text) return std::nullopt;
  for (std::size_t length = text->size(); length > 0; --length) {
    const auto value = ParseNumber(Trim(text->substr(0, length)));
    if (!value) continue;
    const std::string unit(Trim(text->substr(length)));
    if (unit.find_first_of(",0123456789") != 0) return Limit{*value, unit};
    break;
  }
  throw table.Mistake(key, {fmt::format("\"{}\" is not a quantity", *text),
                            "write it like \"52.5 GB/s\", with a decimal point"});
}

bool Rules::Applies(const Rule& rule, const Series& series, const std::string& model,
                    const TextMap& labels) {
  const auto fits = [&series](const std::optional<Limit>& limit) {
    return !limit || limit->unit.empty() || ConversionFactor(limit->unit, series.unit).has_value();
  };
  return MatchesKey(rule.pattern, series.key) && fits(rule.at_least) && fits(rule.at_most) &&
         MatchesModel(rule.pattern.model, model) && MatchesLabels(rule.pattern.labels, labels);
}

DetectorSettings Rules::For(const Series& series, const std::string& model,
                            const TextMap& labels) const {
  const auto convert = [&series](const std::optional<Limit>& limit, double absent) {
    if (!limit || limit->unit.empty()) return limit ? limit->value : absent;
    return limit->value * ConversionFactor(limit->unit, series.unit).value();
  };
  DetectorSettings settings = defaults_;
  for (const Rule& rule : rules_) {
    if (!Applies(rule, series, model, labels)) continue;
    settings.min_change_percent = rule.min_change_percent.value_or(settings.min_change_percent);
    settings.caution = rule.caution.value_or(settings.caution);
    settings.notify_counters = rule.notify_counters.value_or(settings.notify_counters);
    if (!rule.method) continue;
    settings.method = *rule.method;
    settings.at_least = convert(rule.at_least, -HUGE_VAL);
    settings.at_most = convert(rule.at_most, HUGE_VAL);
  }
  return settings;
}

std::optional<Severity> Rules::SeverityFor(IncidentKind kind, const Series& subject,
                                           const std::string& model, const TextMap& labels) const {
  std::optional<Severity> severity;
  for (const Rule& rule : rules_) {
    const bool has_kind = rule.kinds.empty() || std::ranges::count(rule.kinds, kind) > 0;
    if (rule.severity && has_kind && Applies(rule, subject, model, labels))
      severity = rule.severity;
  }
  return severity;
}

bool Rules::SetsSeverity() const {
  return std::ranges::any_of(rules_, [](const Rule& rule) { return rule.severity.has_value(); });
}

bool Rules::NeedsModel(const SeriesKey& key) const {
  return std::ranges::any_of(rules_, [&key](const Rule& rule) {
    return !rule.pattern.model.empty() && MatchesKey(rule.pattern, key);
  });
}

bool Rules::NeedsLabels() const {
  return std::ranges::any_of(rules_, [](const Rule& rule) { return !rule.pattern.labels.empty(); });
}

std::string Rules::DescribeEffects(const Rule& rule) {
  std::vector<std::string> parts;
  if (rule.method) parts.push_back("method " + MethodNames()[static_cast<int>(*rule.method)]);
  if (const auto& limit = rule.at_least) {
    parts.push_back("at least " + FormatQuantity(limit->value, limit->unit));
  }
  if (const auto& limit = rule.at_most) {
    parts.push_back("at most " + FormatQuantity(limit->value, limit->unit));
  }
  if (rule.min_change_percent) {
    parts.push_back(fmt::format("smallest change {}%", *rule.min_change_percent));
  }
  if (rule.caution) parts.push_back(fmt::format("sensitivity {}", Sensitivity(*rule.caution)));
  if (rule.notify_counters) {
    parts.emplace_back(*rule.notify_counters ? "counters notify" : "counters do not notify");
  }
  if (rule.severity) {
    const auto kinds =
        Collect(rule.kinds, [](IncidentKind kind) { return std::string(ToString(kind)); });
    parts.push_back(fmt::format("severity {}{}{}", ToString(*rule.severity),
                                kinds.empty() ? "" : " for ", Join(kinds, " and ")));
  }
  return Join(parts, ", ");
}

std::string Rules::Describe() const {
  std::string text = fmt::format("smallest change: {}%\nsensitivity: {}\n",
                                 defaults_.min_change_percent, Sensitivity(defaults_.caution));
  for (const Rule& rule : rules_) {
    SeriesPattern pattern = rule.pattern;
    const std::string model = std::exchange(pattern.model, "");
    text +=
        Printable(fmt::format("rule for {}{}: {}", ToString(pattern),
                              model.empty() ? "" : " on model " + model, DescribeEffects(rule))) +
        "\n";
  }
  return text;
}

}  // namespace benchwatch
