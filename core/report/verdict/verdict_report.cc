#include "core/report/verdict/verdict_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "core/report/html/page.h"
#include "core/report/table.h"
#include "core_verdict_report_assets.h"

namespace benchwatch {
namespace {

std::string VerdictWord(const std::optional<Verdict>& verdict) {
  return std::string(verdict ? ToString(*verdict) : "");
}

std::string RenderChecks(const DeviceVerdict& device) {
  Table table({{"check"}, {"result", true}, {"verdict"}, {"compared with"}});
  for (const CheckVerdict& check : device.checks) {
    table.AddRow({check.name, check.result, VerdictWord(check.verdict), check.compared});
  }
  std::string text;
  for (const std::string& line : Split(table.Render(), "\n")) text += "    " + line + "\n";
  return text;
}

std::string RenderDeviceVerdict(const DeviceVerdict& device, bool with_checks) {
  std::vector<std::string> words{ShortDevice(device.device), device.model};
  if (device.environment.contains("pci_address")) {
    words.push_back("at " + device.environment.at("pci_address"));
  }
  std::erase(words, "");
  std::string text =
      fmt::format("  {}: {}\n", Printable(Join(words, " ")), ToString(device.verdict));
  // A card that is slow throughout has a reason for every check.
  constexpr std::size_t kMostReasons = 4;
  const bool is_cut = !with_checks && device.reasons.size() > kMostReasons + 1;
  const std::size_t shown = is_cut ? kMostReasons : device.reasons.size();
  for (const std::string& reason : std::span(device.reasons).first(shown)) {
    text += "    - " + Printable(reason) + "\n";
  }
  if (is_cut) {
    text +=
        fmt::format("    - and {} more, which --verbose lists\n", device.reasons.size() - shown);
  }
  if (!device.next_step.empty()) text += "    Next: " + Printable(device.next_step) + "\n";
  if (!device.judged_against.empty()) {
    text += "    Judged against: " + Printable(Join(device.judged_against, ", ")) + "\n";
  }
  return with_checks && !device.checks.empty() ? text + RenderChecks(device) + "\n" : text;
}

Json CheckToJson(const CheckVerdict& check) {
  return Json::Object({{"check", check.name},
                       {"result", check.result},
                       {"compared_with", check.compared},
                       {"verdict", check.verdict ? Json(ToString(*check.verdict)) : Json()}});
}

Json DeviceToJson(const HostVerdict& host, const DeviceVerdict& device) {
  return Json::Object({{"host", host.host},
                       {"device", device.device},
                       {"model", device.model},
                       {"verdict", ToString(device.verdict)},
                       {"reasons", device.reasons},
                       {"next_step", device.next_step},
                       {"judged_against", device.judged_against},
                       {"checks", Json::Array(device.checks, CheckToJson)}});
}

Json HostToJson(const HostVerdict& host) {
  return Json::Object({{"host", host.host},
                       {"verdict", ToString(host.verdict)},
                       {"id", host.id},
                       {"level", host.level},
                       {"began", host.ended ? Json(host.began) : Json()},
                       {"ended", host.ended},
                       {"notes", host.notes}});
}

Json DeviceOnPage(const HostVerdict& host, const DeviceVerdict& device) {
  const auto pair = [](const std::string& name, const std::string& value) {
    return Json::Object({{"name", name}, {"value", value}});
  };
  Json values = DeviceToJson(host, device);
  values.Set("tone", ToneOf(device.verdict));
  values.Set("against", Join(device.judged_against, ", "));
  for (const char* name : {"serial", "pci_address"}) {
    values.Set(name, device.environment.contains(name) ? device.environment.at(name) : "");
  }
  values.Set("has_checks", !device.checks.empty());
  values.Set("checks", Json::Array(device.checks, [](const CheckVerdict& check) {
               Json row = CheckToJson(check);
               row.Set("tone", check.verdict ? ToneOf(*check.verdict) : "");
               return row;
             }));
  Json facts = Json::Array(device.environment,
                           [&pair](const auto& fact) { return pair(fact.first, fact.second); });
  for (const auto& [name, value] : device.readings) {
    if (device.environment.contains(name)) continue;
    const bool is_large = std::abs(value) >= 1000;
    facts.Append(
        pair(name, is_large ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value)));
  }
  values.Set("has_facts", !device.environment.empty() || !device.readings.empty());
  values.Set("facts", facts);
  return values;
}

// A reader of the page looks for the faulty card among many healthy ones.
template <typename Judged>
std::vector<Judged> GravestFirst(std::span<const Judged> all) {
  std::vector<Judged> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(), &Judged::verdict);
  return sorted;
}

Json HostOnPage(const HostVerdict& host) {
  Json values = HostToJson(host);
  values.Set("tone", ToneOf(host.verdict));
  values.Set("why", host.why);
  values.Set("period", host.ended ? fmt::format("{} to {} UTC", FormatSeconds(host.began),
                                                FormatSeconds(*host.ended))
                                  : "");
  values.Set("devices", Json::Array(GravestFirst(std::span(host.devices)),
                                    [&host](const DeviceVerdict& device) {
                                      return DeviceOnPage(host, device);
                                    }));
  return values;
}

}  // namespace

std::string RenderVerdicts(std::span<const HostVerdict> hosts, bool with_checks) {
  std::string text;
  for (const HostVerdict& host : hosts) {
    text += fmt::format("{}: {}", host.host.empty() ? "(no host)" : Printable(host.host),
                        ToString(host.verdict));
    if (!host.level.empty() && host.ended) {
      text += fmt::format(" ({} level, {} UTC)", Printable(host.level), FormatSeconds(*host.ended));
    }
    text += "\n";
    for (const DeviceVerdict& device : host.devices)
      text += RenderDeviceVerdict(device, with_checks);
    for (const std::string& note : host.notes) text += "  " + Printable(note) + "\n";
  }
  if (hosts.size() == 1) return text;
  const auto count = [hosts](Verdict verdict) {
    return std::ranges::count(hosts, verdict, &HostVerdict::verdict);
  };
  return text + fmt::format("\n{}: {} pass, {} fail, {} unknown\n",
                            Count(std::ssize(hosts), "host"), count(Verdict::kPass),
                            count(Verdict::kFail), count(Verdict::kUnknown));
}

Json VerdictsToJson(std::span<const HostVerdict> hosts) {
  Json devices = Json::Array();
  for (const HostVerdict& host : hosts) {
    for (const DeviceVerdict& device : host.devices) devices.Append(DeviceToJson(host, device));
  }
  return Json::Object({{"verdict", ToString(OverallVerdict(hosts))},
                       {"hosts", Json::Array(hosts, HostToJson)},
                       {"devices", devices}});
}

std::string RenderVerdictPage(std::span<const HostVerdict> hosts) {
  const std::string subject =
      hosts.size() == 1 ? hosts.front().host : Count(std::ssize(hosts), "host");
  return RenderTemplate(kVerdictPage,
                        Json::Object({{"style", PageStyle()},
                                      {"subject", subject},
                                      {"overall", ToString(OverallVerdict(hosts))},
                                      {"version", Version()},
                                      {"hosts", Json::Array(GravestFirst(hosts), HostOnPage)}}));
}

const char* ToneOf(Verdict verdict) {
  if (verdict == Verdict::kPass) return "good";
  return verdict == Verdict::kFail ? "bad" : "busy";
}

}  // namespace benchwatch
