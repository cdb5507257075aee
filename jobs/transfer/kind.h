#pragma once

#include <string>
#include <vector>

#include "jobs/transfer/settings.h"

namespace benchwatch::jobs::transfer {

// Copies, sums, fills and reads, described in TransferBench's language.
struct TransferSpec final : JobSpec {
  struct Line {
    std::string text;
    std::string place;
    std::vector<std::string> remarks;  // The "##" comments before it.
  };

  // `snapshot` keeps the text of a file of transfers.
  TransferSpec(const Settings& given, std::string& snapshot);

  [[nodiscard]] Claims claims() const override;
  // There is one step for each test, with a result for each transfer and, if there are several, one
  // for their total.
  [[nodiscard]] std::vector<Step> Steps(const Site& site) const override;
  [[nodiscard]] std::vector<std::string> OtherGpus(const Site& site) const override;
  [[nodiscard]] bool Uses(const std::string& key, const Site& site) const override;

  // A job has either a name or lines. The name is a preset, or a path that each GPU measures.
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

// Expands the lines or the name into tests. Throws InputError if this machine cannot run them.
std::vector<TransferTest> PlanTests(const TransferSpec& spec, const Site& site);

}  // namespace benchwatch::jobs::transfer
