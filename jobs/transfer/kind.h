#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/common/ranks.h"
#include "jobs/transfer/settings.h"

namespace benchwatch::jobs::transfer {

// Copies, sums, fills and reads, described in TransferBench's language.
struct TransferSpec final : JobSpec {
  struct Line {
    std::string text;
    std::string place;
    std::vector<std::string> remarks;  // The "##" comments before it.
    int ranks = 1;                     // How many it takes to have every rank that it names.
    bool has_nic = false;
    bool has_managed_memory = false;
  };

  // `snapshot` keeps the text of a file of transfers.
  TransferSpec(const Settings& given, std::string& snapshot);

  [[nodiscard]] Claims claims() const override;
  // There is one step for each test, with a result for each transfer and, if there are several, one
  // for their total.
  [[nodiscard]] std::vector<Step> Steps(const Site& site) const override;
  [[nodiscard]] std::vector<std::string> OtherGpus(const Site& site) const override;
  [[nodiscard]] bool Uses(const std::string& key, const Site& site) const override;
  [[nodiscard]] bool prints_results() const override { return ranks.rank == 0; }

  // Whether it names a NIC, or a rank other than 0. Only then do the ranks of a launcher work
  // together; otherwise each measures its own machine.
  [[nodiscard]] bool uses_network() const;

  // A job has either a name or lines. The name is a preset, or a path that each GPU measures.
  std::string name;
  std::vector<Line> lines;
  std::string place;
  TransferSettings settings;
  Ranks ranks;
  // Why the `ranks.count` ranks cannot meet. That does not keep a dry run from listing their work.
  std::optional<InputError> ranks_error;
};

// What a job is expanded for. Every rank takes the others to be like itself.
struct Machine {
  std::vector<Device> devices;
  std::vector<std::string> nics;
  int ranks = 1;  // 0 in a dry run that is not told: each line then has as many as it names.
  int rank = 0;
};

Machine MachineOf(const TransferSpec& spec, const Site& site);

// Transfers that run at the same time. Every size is settled, and every device exists.
struct TransferTest {
  std::vector<Transfer> transfers;
  KernelSettings kernel;
  std::string place;
  std::vector<Cell> cells;  // One for each transfer, or none.
  std::vector<std::string> remarks;
  int ranks = 1;

  // Whether it has a NIC or several ranks.
  [[nodiscard]] bool is_on_network() const;
};

// Expands the lines or the name into tests, whether or not `machine` can run them. `device` is the
// job's own.
std::vector<TransferTest> ExpandTests(const TransferSpec& spec, const Device& device,
                                      const Machine& machine);

// The same for this machine. Throws InputError if this machine cannot run them.
std::vector<TransferTest> PlanTests(const TransferSpec& spec, const Site& site);

}  // namespace benchwatch::jobs::transfer
