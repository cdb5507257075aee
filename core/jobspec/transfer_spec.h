#pragma once

#include <string>
#include <vector>

#include "core/jobspec/transfer_settings.h"

namespace benchwatch {

struct TransferSpec {
  struct Line {
    std::string text;
    std::string place;
    std::vector<std::string> remarks;  // The "##" comments before it.
  };

  // Either a name, which is a preset or a path that each GPU measures for itself, or lines.
  std::string name;
  std::vector<Line> lines;
  std::string place;
  TransferSettings settings;
};

// Transfers that run at the same time. Every size is settled, and every device exists.
struct TransferTest {
  std::vector<Transfer> transfers;
  KernelSettings kernel;
  std::string place;
  std::vector<Cell> cells;  // One for each transfer, or none.
  std::vector<std::string> remarks;
};

// `snapshot` keeps the text of a file, so that the worker runs what was checked.
TransferSpec ReadTransferSpec(const Settings& settings, std::string& snapshot);

DeviceUse DeviceUseOf(const TransferSpec& spec);

// Throws InputError for what this machine cannot run.
std::vector<TransferTest> PlanTests(const TransferSpec& spec, const Site& site);

// One for each test: a result for each transfer and, if there are several, one for their total.
std::vector<Step> Steps(const TransferSpec& spec, const Site& site);

// Those of the `given` keys that make no difference to this job.
std::vector<std::string> UnusedSettings(const TransferSpec& spec, const Site& site,
                                        const TextMap& given);

}  // namespace benchwatch
