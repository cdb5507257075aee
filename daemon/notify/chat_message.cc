#include "daemon/notify/chat_message.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/model/wording/notice_wording.h"
#include "core/report/document/document.h"

namespace benchwatch::daemon {
namespace {

using Kind = ChatLine::Kind;

constexpr std::size_t kLongestLine = 400;
constexpr std::size_t kMostInFull = 3;
constexpr std::size_t kMostOthers = 8;
constexpr std::size_t kMostHeadlines = 50;

ChatLine Line(Kind kind, const std::string& text) {
  return {kind, Shortened(Printable(text), kLongestLine)};
}

std::vector<ChatLine> FullLines(const NoticeText& text, std::size_t most_others) {
  std::vector<ChatLine> lines{Line(Kind::kHeadline, text.headline)};
  for (const std::string& line : BodyLines(text, most_others))
    lines.push_back(Line(Kind::kText, line));
  // A shortened command would do something else, so a long one is left out.
  if (const std::string command = Printable(text.command); command.size() > kLongestLine) {
    lines.push_back({Kind::kText, "`benchwatch show` has the command that reproduces it"});
  } else if (!command.empty()) {
    lines.push_back({Kind::kCommand, command});
  }
  if (!text.link.empty()) lines.push_back({Kind::kLink, text.link});
  return lines;
}

std::vector<ChatLine> HeadlineLines(const std::vector<NoticeText>& texts, std::size_t listed) {
  std::vector<ChatLine> lines;
  for (const NoticeText& text : std::span(texts).first(listed)) {
    lines.push_back(Line(Kind::kHeadline, text.headline));
    if (!text.link.empty()) lines.push_back({Kind::kLink, text.link});
  }
  const std::size_t left_out = texts.size() - listed;
  lines.push_back(
      {Kind::kText, fmt::format("{}see benchwatch incidents for the details",
                                left_out > 0 ? fmt::format("and {} more; ", left_out) : "")});
  return lines;
}

}  // namespace

std::vector<ChatLine> ComposeChat(std::span<const Notice> notices, std::size_t max_bytes,
                                  const std::function<std::size_t(const ChatLine&)>& cost) {
  const auto fits = [&](const std::vector<ChatLine>& lines) {
    std::size_t total = 0;
    for (const ChatLine& line : lines) total += cost(line);
    return total <= max_bytes;
  };
  std::vector<NoticeText> texts;
  for (const Notice& notice : notices) texts.push_back(TextOf(notice));

  for (std::size_t others = kMostOthers + 1; texts.size() <= kMostInFull && others-- > 0;) {
    std::vector<ChatLine> lines;
    for (const NoticeText& text : texts) {
      for (ChatLine& line : FullLines(text, others)) lines.push_back(std::move(line));
    }
    if (fits(lines)) return lines;
  }
  std::size_t listed = std::min(texts.size(), kMostHeadlines);
  while (listed > 0 && !fits(HeadlineLines(texts, listed))) --listed;
  return HeadlineLines(texts, listed);
}

std::vector<ChatLine> ComposeChat(const NoticeText& text, std::size_t max_bytes,
                                  const std::function<std::size_t(const ChatLine&)>& cost) {
  std::vector<ChatLine> lines;
  std::size_t total = 0;
  for (ChatLine& line : FullLines(text, kMostOthers)) {
    total += cost(line);
    if (lines.empty() || total <= max_bytes) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<ChatLine> ComposeChat(const WeeklyReport& report, std::size_t max_bytes,
                                  const std::function<std::size_t(const ChatLine&)>& cost) {
  const Document& document = report.document;
  ChatLine last{Kind::kLink, report.link};
  if (report.link.empty() || cost(last) > max_bytes / 2) {
    last = {Kind::kText, "see benchwatch report --since 7d for all of it"};
  }
  std::vector<ChatLine> lines{Line(Kind::kHeadline, document.title)};
  std::size_t total = cost(lines.front()) + cost(last);
  std::vector<std::string> sentences = document.summary;
  sentences.push_back(document.subtitle);
  for (const std::string& sentence : sentences) {
    ChatLine line = Line(Kind::kText, sentence);
    if (total + cost(line) > max_bytes) continue;
    total += cost(line);
    lines.push_back(std::move(line));
  }
  lines.push_back(std::move(last));
  return lines;
}

}  // namespace benchwatch::daemon
