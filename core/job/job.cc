#include "core/job/job.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/job/shell_words.h"

namespace benchwatch {
namespace {

const JobKind& FindKind(const JobKinds& kinds, const std::string& name, const Settings& settings) {
  const auto found = std::ranges::find(kinds, name, &JobKind::name);
  if (found == kinds.end()) throw settings.Mistake("kind", {"unknown kind of job: " + name});
  return *found;
}

}  // namespace

Job ReadJob(const JobKinds& kinds, const std::string& name, const std::string& kind,
            const Settings& settings, std::string snapshot) {
  const JobKind& found = FindKind(kinds, kind, settings);
  Job job{.name = name, .kind = kind, .snapshot = std::move(snapshot)};
  job.spec = found.read(settings, job.snapshot);
  for (const JobKey& key : found.keys) {
    if (!settings.Has(key.name)) continue;
    const std::vector<std::string> items = settings.List(key.name);
    job.settings[key.name] = key.is_list ? ShellLine(items) : Join(items, ",");
    job.keys.push_back(key);
  }
  return job;
}

Job ReadJob(const JobKinds& kinds, const std::string& name, const std::string& kind,
            const TextMap& settings, std::string snapshot) {
  Settings placed(name.empty() ? kind : "job " + name);
  for (const JobKey& key : FindKind(kinds, kind, placed).keys) {
    const auto given = settings.find(key.name);
    if (given == settings.end()) continue;
    if (key.is_list) {
      placed.Add({key.name, placed.PlaceOf(key.name), Settings::Shape::kList,
                  UnquoteWords(given->second)});
    } else {
      placed.Set(key.name, given->second);
    }
  }
  return ReadJob(kinds, name, kind, placed, std::move(snapshot));
}

std::string DefaultName(const Job& job) {
  std::vector<std::string> words{job.kind};
  for (const auto& [key, value] : job.settings) {
    const JobKey& about = *std::ranges::find(job.keys, key, &JobKey::name);
    if (!about.may_hold_secrets && !about.only_in_agent) words.push_back(value);
  }
  return Printable(Join(words, " ").substr(0, kLongestName / 8));
}

Duration TimeoutFor(const Job& job, const Settings& settings, Duration timeout) {
  const Duration length = job.spec->length();
  if (!settings.Has("timeout")) return timeout + length;
  if (timeout > length) return timeout;
  throw settings.Mistake("timeout", {"this job may last for " + FormatDuration(length),
                                     "give a longer timeout, or leave it out"});
}

std::vector<Step> Steps(const Job& job, const Site& site) {
  std::vector<Step> steps = job.spec->Steps(site);
  for (Step& step : steps) {
    for (Measurement& result : step.results) result.job = job.name;
  }
  return steps;
}

std::vector<std::string> UnusedSettings(const Job& job, const Site& site) {
  std::vector<std::string> unused;
  try {
    for (const auto& [key, value] : job.settings) {
      if (site.device.usable() && !job.spec->Uses(key, site)) unused.push_back(key);
    }
  } catch (const InputError&) {
    return {};  // Steps reports the error.
  }
  return unused;
}

}  // namespace benchwatch
