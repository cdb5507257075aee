#pragma once

#include "tests/daemon/web/web_rig.h"

namespace benchwatch::daemon {

inline std::string Unescaped(std::string text) {
  for (const auto& [entity, letter] : std::vector<std::pair<std::string, std::string>>{
           {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}}) {
    std::string replaced;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(entity, from)) != std::string::npos;
         from = at + entity.size()) {
      replaced.append(text, from, at - from).append(letter);
    }
    text = replaced.append(text, from);
  }
  return text;
}

inline std::string Squeezed(const std::string& text) { return Join(Split(text, " \n"), " "); }

// Reads pages as a person would.
class PageRig : public WebRig {
 protected:
  // What a person reads there, with one blank between words.
  std::string Text(const std::string& target, const Call& call = {}) {
    std::string text;
    bool in_tag = false;
    for (const char letter : Get(target, call).body) {
      if (!in_tag) text += letter == '<' ? ' ' : letter;
      in_tag = letter == '<' || (in_tag && letter != '>');
    }
    return Squeezed(Unescaped(text));
  }

  // The page's first chart, or its last.
  Json Chart(const std::string& target, bool last = false) {
    const std::string html = Get(target).body;
    const std::string start = "data-chart=\"";
    const std::size_t at = (last ? html.rfind(start) : html.find(start)) + start.size();
    return Json::Parse(Unescaped(html.substr(at, html.find('"', at) - at)), target);
  }

  static std::vector<double> Medians(const Json& chart) {
    std::vector<double> medians;
    for (const Json& point : chart["lines"].Items().at(0)["points"].Items()) {
      if (point.type() != Json::Type::kNull) medians.push_back(point["box"].Items()[2].AsNumber());
    }
    return medians;
  }

  static std::vector<std::string> Marks(const Json& chart) {
    std::vector<std::string> marks;
    for (const Json& mark : chart["marks"].Items()) {
      marks.push_back(mark["column"].AsText() + " " + mark["label"].AsText());
    }
    return marks;
  }

  // `hours` runs on an H200, which from hour 40 has a new driver and commit, and is at `later`.
  void AddHost(const std::string& host, int hours, double first, double later) {
    std::vector<Measurement> runs;
    for (int hour = 0; hour < hours; ++hour) {
      Measurement& run =
          runs.emplace_back(RunAt(hour, (hour < 40 ? first : later) + hour % 3 * 0.05));
      run.key.host = host;
      run.commit = hour < 40 ? "aaaa" : "bbbb";
      run.environment = {{"gpu", "H200"}, {"driver", hour < 40 ? "550" : "560"}};
      run.telemetry = {{"clock_mhz", 1980 - hour}};
      run.command = {"benchwatch", "run", "gemm", "8 8"};
    }
    Take(runs);
  }

  void AddAgent(const std::string& host, const std::string& rack, const std::string& model,
                const std::string& deferred = "") {
    // Its clock is a day ahead.
    const TimePoint now = clock_.Now() + 24h;
    RecordHeartbeat(host,
                    {.time = now,
                     .devices = {{.id = "GPU-1", .backend = "cuda", .index = 3, .model = model}},
                     .jobs = {{"gemm", "GPU-1", now - 10min, now + 50min, ""},
                              {"transfer", "GPU-1", std::nullopt, now, deferred}},
                     .labels = {{"rack", rack}}});
  }
};

}  // namespace benchwatch::daemon
