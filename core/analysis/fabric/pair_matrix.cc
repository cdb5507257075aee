#include "core/analysis/fabric/pair_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/model/partner_result.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

constexpr std::size_t kMostLines = 64;
constexpr std::size_t kMostBlocks = 50;
constexpr std::size_t kMostNicRows = 100;

struct GroupedHost {
  std::string group;
  std::string host;
};

// "node2" comes before "node10".
bool IsInNaturalOrder(const GroupedHost& a, const GroupedHost& b) {
  const int order = strverscmp(a.group.c_str(), b.group.c_str());
  return (order != 0 ? order : strverscmp(a.host.c_str(), b.host.c_str())) < 0;
}

std::vector<GroupedHost> ChooseHosts(const FabricGraph& graph, const FabricQuery& query,
                                     const std::function<bool(const std::string&)>& is_selected) {
  std::vector<GroupedHost> hosts;
  std::set<std::string> groups;
  bool knows_group = query.group.empty();
  for (const FabricNode& nic : graph.nics) {
    if (!nic.group.empty()) groups.insert(nic.group);
    const bool is_in_group =
        query.group.empty() || nic.group == query.group || nic.group.ends_with(" " + query.group);
    knows_group = knows_group || is_in_group;
    const bool is_new = hosts.empty() || hosts.back().host != nic.host();
    if (is_new && is_in_group && is_selected(nic.host())) hosts.push_back({nic.group, nic.host()});
  }
  if (!knows_group) {
    throw InputError({fmt::format("no machine that has been paired is in \"{}\"", query.group),
                      groups.empty() ? "give the agents a label such as \"rack\""
                                     : Suggest(query.group, {groups.begin(), groups.end()})});
  }
  std::ranges::sort(hosts, IsInNaturalOrder);
  if (query.count <= 0) return hosts;
  const auto first = hosts.begin() + std::clamp<std::ptrdiff_t>(query.first, 0, std::ssize(hosts));
  return {first, first + std::min<std::ptrdiff_t>(query.count, hosts.end() - first)};
}

// The lines of a matrix, and which machine is in which.
class MatrixLayout {
 public:
  MatrixLayout(const std::vector<GroupedHost>& hosts, const FabricQuery& query)
      : is_one_host_(hosts.size() == 1) {
    std::set<std::string_view> groups;
    for (const GroupedHost& one : hosts) groups.insert(one.group);
    const bool by_group = groups.size() > 1 && groups.size() <= kMostLines && !groups.contains("");
    const std::size_t block = (hosts.size() + kMostBlocks - 1) / kMostBlocks;
    for (std::size_t position = 0; position < hosts.size(); ++position) {
      const auto& [group, host] = hosts[position];
      if (hosts.size() <= kMostLines) {
        lines.push_back({.name = host, .host = host});
      } else if (by_group) {
        if (lines.empty() || lines.back().group != group)
          lines.push_back({.name = group, .group = group});
      } else if (position % block == 0) {
        const std::size_t count = std::min(block, hosts.size() - position);
        lines.push_back({.name = fmt::format("{} to {}", host, hosts[position + count - 1].host),
                         .first = (query.count > 0 ? query.first : 0) + static_cast<int>(position),
                         .count = static_cast<int>(count)});
      }
      selected_[host] = static_cast<int>(lines.size()) - 1;
    }
  }

  [[nodiscard]] bool Has(const std::string& host) const { return selected_.contains(host); }

  // One machine's partners get a line each. Those of several machines share one.
  int LineOf(const std::string& host) {
    if (Has(host)) return selected_.at(host);
    const auto [line, is_new] =
        partners_.try_emplace(is_one_host_ ? host : "", static_cast<int>(lines.size()));
    if (is_new) lines.push_back({.name = is_one_host_ ? host : "others", .host = line->first});
    return line->second;
  }

  std::vector<MatrixLine> lines;

 private:
  bool is_one_host_;
  std::map<std::string, int> selected_;
  std::map<std::string, int> partners_;
};

bool HasBeenClearedSince(const FabricNode* node, const FabricTest& test) {
  return std::ranges::any_of(node->tests, [&](const FabricTest* later) {
    return later->round() > test.round() && later->Clears(*node);
  });
}

MatrixCell CellOf(const FabricTest& test, const FabricTest::End& from) {
  const FabricNode& to = *test.OtherEnd(*from.nic).nic;
  MatrixCell cell{
      .link = fmt::format("{} {} to {} {}", from.nic->host(), ShortDevice(from.nic->device()),
                          to.host(), ShortDevice(to.device())),
      .time = from.run->time,
      .series = from.nic->history().series.id};
  if (from.scores[kSending]) cell.value = from.run->median;
  if (from.is_slow[kSending] || from.is_slow[kDelay] || test.fell_back)
    cell.state = LinkState::kSlow;
  if (test.outcome == Outcome::kFailed) cell.state = LinkState::kFailed;
  const auto is_cleared = [&test](const FabricNode* node) {
    return HasBeenClearedSince(node, test);
  };
  if (cell.state != LinkState::kGood && std::ranges::all_of(test.Candidates(), is_cleared)) {
    cell.state = LinkState::kCleared;
  }
  if (test.outcome == Outcome::kWrong) cell.state = LinkState::kWrong;
  return cell;
}

// A cleared link is shown only where nothing newer is known.
auto Badness(const MatrixCell& cell) {
  const int rank = cell.state == LinkState::kCleared ? 0 : static_cast<int>(cell.state);
  return std::pair(rank, -cell.value.value_or(0));
}

// `tests` are of one job, oldest first.
LinkMatrix MatrixOf(const FabricTests& tests, MatrixLayout layout) {
  std::map<std::pair<const FabricNode*, const FabricNode*>, const FabricTest*> latest;
  for (const FabricTest* test : tests)
    latest[std::minmax(test->ends[0].nic, test->ends[1].nic)] = test;
  std::map<std::pair<int, int>, MatrixCell> cells;
  for (const auto& [nics, test] : latest) {
    for (const FabricTest::End& from : test->ends) {
      MatrixCell cell = CellOf(*test, from);
      cell.row = layout.LineOf(from.nic->host());
      cell.column = layout.LineOf(test->OtherEnd(*from.nic).nic->host());
      const auto [kept, is_new] = cells.try_emplace({cell.row, cell.column}, cell);
      if (Badness(cell) > Badness(kept->second)) kept->second = std::move(cell);
    }
  }
  Series series = tests.front()->ends[0].nic->history().series;
  series.key.params.erase(kTestParam);
  LinkMatrix matrix{Label(series.key), series.unit, std::move(layout.lines)};
  for (auto& [place, cell] : cells) matrix.cells.push_back(std::move(cell));
  return matrix;
}

// The lower the rank, the more attention it needs.
constexpr int kRankOfGood = 3;
std::pair<int, NicRow> RankedRowOf(const NicAssessment& nic) {
  constexpr std::array kStates{"faulty", "suspect", "affected", "good", "untested"};
  int rank = nic.partner.empty() ? kRankOfGood + 1 : kRankOfGood;
  NicRow row{.host = nic.host,
             .device = nic.device,
             .group = nic.group,
             .partner = nic.partner,
             .figures = nic.summary,
             .time = nic.partner.empty() ? std::nullopt : std::optional(nic.last_round),
             .series = nic.series.front()};
  if (nic.is_suspect) rank = 1;
  if (nic.fault) {
    const FabricFault& fault = nic.fault->fault;
    rank = fault.scope == FaultScope::kNic ? 0 : 2;
    row.problem = rank == 0 ? fault.what : fmt::format("{}: {}", fault.place, fault.what);
  }
  row.state = kStates.at(rank);
  return {rank, row};
}

}  // namespace

FabricView ViewOfPairs(const FabricGraph& graph, const FabricAssessment& assessment,
                       const FabricQuery& query,
                       const std::function<bool(const std::string& host)>& is_selected) {
  const std::vector<GroupedHost> hosts = ChooseHosts(graph, query, is_selected);
  const MatrixLayout layout(hosts, query);
  FabricView view{.hosts = static_cast<int>(hosts.size())};
  std::map<std::string_view, FabricTests> by_job;
  for (const FabricTest& test : graph.tests) {
    if (layout.Has(test.ends[0].nic->host()) || layout.Has(test.ends[1].nic->host())) {
      by_job[test.ends[0].nic->job].push_back(&test);
    }
  }
  for (const auto& [job, tests] : by_job) view.pairs.push_back(MatrixOf(tests, layout));

  std::multimap<int, NicRow> rows;
  for (const NicAssessment& nic : assessment.nics) {
    if (!layout.Has(nic.host)) continue;
    auto [rank, row] = RankedRowOf(nic);
    if (rank < kRankOfGood) ++view.troubled_nics;
    if (rank < kRankOfGood || hosts.size() == 1) rows.emplace(rank, std::move(row));
  }
  for (auto& [rank, row] : rows) {
    if (view.nics.size() < kMostNicRows) view.nics.push_back(std::move(row));
  }
  return view;
}

}  // namespace benchwatch
