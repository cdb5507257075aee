#include "jobs/collective/run/round_report.h"

#include <fmt/core.h>

#include <iterator>

#include "core/base/text.h"
#include "jobs/common/run/rendezvous.h"

namespace benchwatch::jobs::collective {

RoundReport RoundReport::Of(const Iteration& iteration, const std::vector<std::string>& names) {
  RoundReport report{.micros = iteration.micros, .is_late = iteration.is_late};
  for (const BufferFault& fault : iteration.faults) {
    const bool is_from_another = fault.sender && *fault.sender != fault.rank;
    (fault.is_input ? report.changed_inputs : report.wrong_outputs)
        .push_back(fmt::format(
            "{} has {} bad of {} in its {}, first element {}{}, which is {} and should be {}",
            names.at(fault.rank), fault.bad, fault.count, fault.is_input ? "input" : "output",
            fault.index, is_from_another ? " from " + names.at(*fault.sender) : "", fault.found,
            fault.expected));
  }
  return report;
}

RoundReport RoundReport::OfAll(const std::vector<std::string>& encoded) {
  RoundReport all;
  for (const std::string& part : encoded) {
    const RoundReport one = Decode(part);
    all.micros += one.micros / static_cast<double>(encoded.size());
    all.is_late = all.is_late || one.is_late;
    all.is_out_of_time = all.is_out_of_time || one.is_out_of_time;
    all.changed_inputs.insert(all.changed_inputs.end(), one.changed_inputs.begin(),
                              one.changed_inputs.end());
    all.wrong_outputs.insert(all.wrong_outputs.end(), one.wrong_outputs.begin(),
                             one.wrong_outputs.end());
  }
  return all;
}

RoundReport RoundReport::Decode(const std::string& encoded) {
  const std::vector<std::string> fields = UnpackStrings(encoded);
  return {ParseNumber(fields.at(0)).value_or(0), !fields.at(1).empty(), !fields.at(2).empty(),
          UnpackStrings(fields.at(3)), UnpackStrings(fields.at(4))};
}

std::string RoundReport::Encode() const {
  return PackStrings({fmt::format("{}", micros), is_late ? "1" : "", is_out_of_time ? "1" : "",
                      PackStrings(changed_inputs), PackStrings(wrong_outputs)});
}

std::string RoundReport::DescribeFaults(int ranks) const {
  constexpr std::size_t kMostListed = 3;
  // A changed input spoils the others' outputs, so it comes first.
  std::vector<std::string> parts = changed_inputs;
  parts.insert(parts.end(), wrong_outputs.begin(), wrong_outputs.end());
  if (parts.size() > kMostListed) {
    const std::string rest =
        Count(static_cast<std::int64_t>(parts.size() - kMostListed), "more wrong buffer");
    parts.resize(kMostListed);
    parts.push_back("and " + rest);
  }
  if (changed_inputs.empty() && ranks > 1 && std::ssize(wrong_outputs) == ranks)
    parts.emplace_back("every GPU has a wrong answer, so any card or link may have caused it");
  return Join(parts, "; ");
}

}  // namespace benchwatch::jobs::collective
