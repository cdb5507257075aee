#include "daemon/questions/report_parts.h"

#include <fmt/core.h>

#include <utility>

#include "core/base/time_text.h"
#include "core/os/environment.h"

namespace benchwatch::daemon {

Document BeginReport(const QuestionContext& context, std::string title, const std::string& scope) {
  Document document{std::move(title), fmt::format("{} Made by benchwatch {} at {}. Times are UTC.",
                                                  scope, Version(), FormatMinutes(context.now))};
  if (!context.store_problem.empty()) {
    document.summary.push_back(
        fmt::format("This report may be incomplete, because the store has a problem: {}.",
                    context.store_problem));
  }
  return document;
}

std::string FormatMinutes(TimePoint time) { return FormatUtc("%E4Y-%m-%d %H:%M", time); }

void AddTable(Document::Section& section, Document::Grid grid, std::size_t count,
              const std::string& where) {
  const std::size_t listed = grid.rows.size();
  section.blocks.emplace_back(std::move(grid));
  if (count <= listed) return;
  section.blocks.emplace_back(
      Document::Paragraph{fmt::format("And {} more. {}", count - listed, where)});
}

}  // namespace benchwatch::daemon
