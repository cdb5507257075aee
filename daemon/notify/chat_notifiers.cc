// Slack, Teams, Discord and Mattermost: one notifier, with a message format for each service.

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/json/json.h"
#include "daemon/notify/chat_message.h"
#include "daemon/notify/notifier_kinds.h"
#include "daemon/notify/outage.h"
#include "daemon/notify/transport.h"

namespace benchwatch::daemon {
namespace {

using Kind = ChatLine::Kind;
using ChatLines = std::vector<ChatLine>;

struct ChatFormat {
  std::size_t max_bytes;  // For all formatted lines, each with its overhead.
  std::size_t line_overhead;
  std::string (*format_line)(const ChatLine&);
  Json (*make_body)(const ChatLines&);
};

class ChatNotifier final : public Notifier {
 public:
  ChatNotifier(std::string url, ChatFormat format) : url_(std::move(url)), format_(format) {}

  [[nodiscard]] ChannelLimits limits() const override {
    return {.max_batch = 50, .pause = std::chrono::seconds(1), .storm_batch = 500};
  }

  [[nodiscard]] std::string destination() const override { return url_; }

  Result Send(std::span<const Notice> notices, const std::stop_token& stop) override {
    return Post(notices, stop);
  }

  Result SendReport(const WeeklyReport& report, const std::stop_token& stop) override {
    return Post(report, stop);
  }

  [[nodiscard]] Result SendOutage(const Outage& outage,
                                  const std::stop_token& stop) const override {
    return Post(TextOf(outage), stop);
  }

 private:
  template <typename Content>
  [[nodiscard]] Result Post(const Content& content, const std::stop_token& stop) const {
    ChatLines lines = ComposeChat(content, format_.max_bytes, [this](const ChatLine& line) {
      return format_.format_line(line).size() + format_.line_overhead;
    });
    for (ChatLine& line : lines) line.text = format_.format_line(line);
    return PostJson(url_, format_.make_body(lines).Dump(), {}, stop);
  }

  std::string url_;
  ChatFormat format_;
};

// Puts a zero-width space into whatever would be a mention, a function or the end of a code block.
std::string BreakMentions(std::string_view text) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    safe += text[i];
    const std::string_view pair = text.substr(i, 2);
    if (text[i] == '@' || pair == "<!" || pair == "{{" || pair == "``") safe += "\u200B";
  }
  return safe;
}

std::string SlackLine(const ChatLine& line) {
  std::string text = BreakMentions(line.text);
  absl::StrReplaceAll({{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}, &text);
  if (line.kind == Kind::kCommand) return "```" + text + "\u200B```";
  return line.kind == Kind::kLink ? fmt::format("<{}|Open the dashboard>", text) : text;
}

// Users' words go in plain text, or within a code block.
Json SlackBody(const ChatLines& lines) {
  std::vector<std::pair<bool, std::string>> sections;
  for (const auto& [kind, text] : lines) {
    const bool markup = kind == Kind::kCommand || kind == Kind::kLink;
    if (sections.empty() || sections.back().first != markup) sections.emplace_back(markup, "");
    sections.back().second += (sections.back().second.empty() ? "" : "\n") + text;
  }
  const auto section = [](const std::pair<bool, std::string>& part) {
    const auto& [markup, text] = part;
    return Json::Object({{"type", "section"},
                         {"text", Json::Object({{"type", markup ? "mrkdwn" : "plain_text"},
                                                {"text", text},
                                                {markup ? "verbatim" : "emoji", markup}})}});
  };
  return Json::Object({{"text", lines.front().text},
                       {"mrkdwn", false},
                       {"blocks", Json::Array(sections, section)}});
}

std::string MarkdownLine(const ChatLine& line) {
  if (line.kind == Kind::kLink) return "<" + line.text + ">";
  if (line.kind == Kind::kCommand) return "```\n" + BreakMentions(line.text) + "\n```";
  constexpr std::string_view kSpecial = "\\`*_~|[]<>#:&$";
  std::string text = line.text.starts_with('-') || line.text.starts_with('+') ? "\\" : "";
  for (const char c : BreakMentions(Trim(line.text))) {
    if (kSpecial.find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return line.kind == Kind::kHeadline ? "**" + text + "**" : text;
}

std::string Joined(const ChatLines& lines) {
  std::string text;
  for (const ChatLine& line : lines) text += (text.empty() ? "" : "\n") + line.text;
  return text;
}

Json DiscordBody(const ChatLines& lines) {
  constexpr int kSuppressEmbeds = 4;
  return Json::Object({{"content", Joined(lines)},
                       {"flags", kSuppressEmbeds},
                       {"allowed_mentions", Json::Object({{"parse", Json::Array()}})}});
}

// Mattermost's Markdown would show a backslash before any character but those in kEscapable. The
// other special ones are parted from what follows by a zero-width space, so that no link, tag,
// emoji or entity can begin there.
std::string MattermostLine(const ChatLine& line) {
  if (line.kind == Kind::kLink || line.kind == Kind::kCommand) return MarkdownLine(line);
  constexpr std::string_view kEscapable = "`*_~|[]>#";
  const std::string plain = BreakMentions(Trim(line.text));
  std::string text = plain.starts_with('-') || plain.starts_with('+') ? "\\" : "";
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const char c = plain[i];
    if (kEscapable.find(c) != std::string_view::npos) text += '\\';
    // Nothing keeps two dollar signs from making a formula, so the full-width sign is sent.
    text += c == '$' && std::ranges::count(plain, '$') > 1 ? "\uFF04" : std::string(1, c);
    const bool may_begin_markup = (c == '<' || c == ':' || c == '&') && plain[i + 1] != ' ';
    if (c == '\\' || may_begin_markup) text += "\u200B";
  }
  return line.kind == Kind::kHeadline ? "**" + text + "**" : text;
}

Json MattermostBody(const ChatLines& lines) { return Json::Object({{"text", Joined(lines)}}); }

std::string TeamsLine(const ChatLine& line) {
  return line.kind == Kind::kLink ? line.text : BreakMentions(line.text);
}

Json ArrayOf(const Json& item) { return Json::Array(std::array{item}, std::identity()); }

// A TextRun, unlike a TextBlock, is not read as Markdown.
Json TeamsBlock(const ChatLine& line) {
  Json run = Json::Object({{"type", "TextRun"}, {"text", line.text}});
  if (line.kind == Kind::kHeadline) run.Set("weight", "Bolder");
  if (line.kind == Kind::kCommand) run.Set("fontType", "Monospace");
  if (line.kind == Kind::kLink) {
    run.Set("text", "Open the dashboard");
    run.Set("selectAction", Json::Object({{"type", "Action.OpenUrl"}, {"url", line.text}}));
  }
  return Json::Object({{"type", "RichTextBlock"}, {"inlines", ArrayOf(run)}});
}

Json TeamsBody(const ChatLines& lines) {
  const Json card = Json::Object({{"type", "AdaptiveCard"},
                                  {"version", "1.2"},
                                  {"msteams", Json::Object({{"width", "Full"}})},
                                  {"body", Json::Array(lines, TeamsBlock)}});
  return Json::Object(
      {{"type", "message"},
       {"attachments",
        ArrayOf(Json::Object(
            {{"contentType", "application/vnd.microsoft.card.adaptive"}, {"content", card}}))}});
}

}  // namespace

std::unique_ptr<Notifier> MakeSlackNotifier(const NotifierSetup& setup) {
  // The overhead also keeps a message within Slack's 50 blocks.
  return std::make_unique<ChatNotifier>(ReadUrl(setup.table),
                                        ChatFormat{2600, 10, SlackLine, SlackBody});
}

std::unique_ptr<Notifier> MakeTeamsNotifier(const NotifierSetup& setup) {
  // Quoting in JSON may double the text.
  return std::make_unique<ChatNotifier>(ReadUrl(setup.table),
                                        ChatFormat{7500, 90, TeamsLine, TeamsBody});
}

std::unique_ptr<Notifier> MakeDiscordNotifier(const NotifierSetup& setup) {
  // Without this, a message that was not saved gives no error.
  std::string url = ReadUrl(setup.table);
  url += url.find('?') == std::string::npos ? "?wait=true" : "&wait=true";
  return std::make_unique<ChatNotifier>(url, ChatFormat{2000, 1, MarkdownLine, DiscordBody});
}

std::unique_ptr<Notifier> MakeMattermostNotifier(const NotifierSetup& setup) {
  return std::make_unique<ChatNotifier>(ReadUrl(setup.table),
                                        ChatFormat{4000, 1, MattermostLine, MattermostBody});
}

}  // namespace benchwatch::daemon
