#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/series.h"

namespace benchwatch {

// What makes a figure differ between healthy devices of one model.
enum class Variation {
  kNone,
  kChip,  // It is set by the power limit, and so by the chip and the temperature of the air.
  kHost,  // It depends on the host's memory, buses and load.
};

// The part of a card that a kind shows to be sound, after a fault of that part.
enum class CheckedPart { kNothing, kMemory, kUnits, kLoad };

// How the results of one job kind are labelled and compared. Each kind gives its rules in its own
// result_rules.cc, which every program links, and which may use nothing but this header.
struct ResultRules {
  std::string kind;  // Its results have this as their benchmark, and a whole number as "method".
  // Removes the params that a label shows without their names, and returns their values. Null if
  // users name the kind's results.
  std::vector<std::string> (*take_label_words)(TextMap& params) = nullptr;
  // Whether the host's CPU has no part in the speed, so that peers may have different CPUs.
  bool (*stays_on_gpus)(const TextMap& params) = [](const TextMap& /*params*/) { return false; };
  // Whether `benchwatch run KIND` starts no program and, without `file_flag`, writes no file.
  bool only_measures = true;
  // What a `wrong` result has found, such as "faulty unit", if that need not be a wrong answer.
  std::string fault_name;
  std::string file_flag;  // The flag that makes a run write a file, if the kind has one.
  CheckedPart checks = CheckedPart::kNothing;
  // Its results are measured with another machine, and are as partner_result.h describes.
  bool has_partner = false;

  // The remaining members are for `benchwatch qualify`.

  Variation (*variation)(const TextMap& params) = nullptr;  // Null for Variation::kNone.
  // For a bandwidth that only the device's memory limits: how many bytes that memory reads and
  // writes for each byte that the result counts. Otherwise 0.
  int (*memory_traffic)(const TextMap& params) = nullptr;
  // Whether it is a bandwidth that only the link between a GPU and its host limits.
  bool (*fills_host_link)(const TextMap& params) = nullptr;
  // Its results also carry the GPU's limits and error counts, and a card needs them to pass.
  bool is_deep_check = false;
};

// Null if there is no such kind. This is defined in jobs/, from the list of kinds: a label must be
// the same in every program, so the rules are fixed when benchwatch is built.
const ResultRules* FindResultRules(std::string_view kind);

// The kind that checks `part`. Empty if there is none.
std::string_view KindThatChecks(CheckedPart part);

// Removes a param and returns its value, which is empty if there was none.
inline std::string TakeParam(TextMap& params, const std::string& name) {
  const auto node = params.extract(name);
  return node ? node.mapped() : "";
}

}  // namespace benchwatch
