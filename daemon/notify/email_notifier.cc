#include <fmt/core.h>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/config/secrets.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/notice_wording.h"
#include "core/os/network.h"
#include "core/report/document/document.h"
#include "core/report/html/page.h"
#include "daemon/notify/mail_message.h"
#include "daemon/notify/notifier_kinds.h"
#include "daemon/notify/outage.h"
#include "daemon/notify/transport.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostOthersInMail = 50;
constexpr std::size_t kMostInDigest = 100;

constexpr std::string_view kHtml = R"(<!DOCTYPE html>
<html><body style="font-family: sans-serif; line-height: 1.5">
<h3>{{headline}}</h3>
<p>{{#lines}}{{.}}<br>
{{/lines}}</p>
{{#command}}<p>Reproduce it with:</p>
<pre style="white-space: pre-wrap; padding: 8px; background: #f3f3f3; color: #111">{{command}}</pre>{{/command}}
{{#link}}<p><a href="{{link}}">Open the dashboard</a></p>{{/link}}
</body></html>
)";

MailServer ReadServer(const Settings& table) {
  using Security = MailServer::Security;
  const auto endpoint = ParseEndpoint(table.RequiredText("server", "mail.example.org:587"));
  if (!endpoint) {
    throw table.Mistake("server",
                        {"server is not a host and a port", "write it like mail.example.org:587"});
  }
  constexpr int kTlsPort = 465;
  const std::string tls = table.Choice("tls", {"starttls", "implicit", "none"})
                              .value_or(endpoint->port == kTlsPort ? "implicit" : "starttls");
  MailServer server{
      .endpoint = endpoint->ToString(),
      .security = tls == "none"       ? Security::kNone
                  : tls == "implicit" ? Security::kTls
                                      : Security::kStartTls,
      .authority_file = ReadSecretFile(table, "authority") ? *SecretPath(table, "authority") : "",
      .username = table.Text("username").value_or(""),
      .password = ReadSecretFile(table, "password_file").value_or("")};
  if (server.username.empty() != server.password.empty()) {
    throw table.Mistake("username",
                        {"a login needs both username and password_file", "give both, or neither"});
  }
  if (!server.password.empty() && server.security == Security::kNone && !endpoint->IsLoopback()) {
    throw table.Mistake("tls",
                        {"the password would cross the network in the clear", "use \"starttls\""});
  }
  return server;
}

std::vector<std::string> ReadAddresses(const Settings& table, const char* key) {
  std::vector<std::string> addresses = table.List(key);
  if (addresses.empty()) addresses = {table.RequiredText(key, "gpu-admins@example.org")};
  for (const std::string& address : addresses) {
    if (IsMailAddress(address)) continue;
    throw table.Mistake(key, {fmt::format("\"{}\" is not a mail address", address),
                              "give it bare, without a name; several go in a list"});
  }
  return addresses;
}

std::optional<Duration> ReadDigestTime(const Settings& table) {
  const auto text = table.Text("digest");
  if (!text) return std::nullopt;
  const auto time = ParseTimeOfDay(*text);
  if (time && *time < std::chrono::days(1)) return time;
  throw table.Mistake("digest", {"digest is not a time of day", "write it like \"08:00\", in UTC"});
}

void AddTitles(const std::string& heading, const std::vector<Incident>& incidents,
               std::vector<std::string>& lines) {
  if (incidents.empty()) return;
  lines.insert(lines.end(), {"", heading});
  for (const Incident& incident :
       std::span(incidents).first(std::min(incidents.size(), kMostInDigest))) {
    lines.push_back(fmt::format("#{} {}, since {} UTC{}", incident.id, Title(incident),
                                FormatSeconds(Since(incident)),
                                FindAcknowledgement(incident) != nullptr ? " (acknowledged)" : ""));
  }
  if (incidents.size() > kMostInDigest) {
    lines.push_back(fmt::format("and {} more", incidents.size() - kMostInDigest));
  }
}

class EmailNotifier final : public Notifier {
 public:
  explicit EmailNotifier(const NotifierSetup& setup)
      : server_(ReadServer(setup.table)),
        from_(ReadAddresses(setup.table, "from").front()),
        to_(ReadAddresses(setup.table, "to")),
        digest_at_(ReadDigestTime(setup.table)),
        clock_(setup.clock) {}

  [[nodiscard]] ChannelLimits limits() const override {
    return {.digest_at = digest_at_, .storm_batch = 500};
  }

  [[nodiscard]] std::string destination() const override {
    return Join({server_.endpoint, std::to_string(static_cast<int>(server_.security)),
                 server_.authority_file, server_.username, server_.password, from_, Join(to_, ",")},
                " ");
  }

  Result Send(std::span<const Notice> notices, const std::stop_token& stop) override {
    if (notices.size() > 1) return SendHeadlines(notices, stop);
    const Notice& notice = notices.front();
    const NoticeText text = TextOf(notice);
    Mail mail{.id = IdOf(notice.id), .subject = "[benchwatch] " + text.headline};
    // Some mail programs keep a thread together only while its subject stays the same.
    if (const auto& first = notice.thread) {
      mail.reply_to_id = IdOf(first->id);
      mail.subject = "Re: [benchwatch] " + first->headline;
    }
    return Post(std::move(mail), text, stop);
  }

  Result SendDigest(const Digest& digest, const std::stop_token& stop) override {
    NoticeText text{fmt::format("Daily digest: {} open, {} resolved", digest.open.size(),
                                digest.resolved.size()),
                    {fmt::format("{} in service at {} UTC.", Count(digest.hosts, "host"),
                                 FormatSeconds(digest.time))}};
    AddTitles("Open:", digest.open, text.evidence);
    AddTitles("Resolved in the last day:", digest.resolved, text.evidence);
    return Post({.id = IdOf(RandomId()), .subject = "[benchwatch] " + text.headline}, text, stop);
  }

  Result SendReport(const WeeklyReport& report, const std::stop_token& stop) override {
    const Mail mail{.from = from_,
                    .to = to_,
                    .id = IdOf(report.id),
                    .time = clock_.Now(),
                    .subject = "[benchwatch] " + report.document.title,
                    .text = RenderMarkdown(report.document),
                    .html = RenderHtml(report.document)};
    return SendMail(server_, from_, to_, FormatMail(mail), stop);
  }

  [[nodiscard]] Result SendOutage(const Outage& outage,
                                  const std::stop_token& stop) const override {
    const NoticeText text = TextOf(outage);
    return Post({.id = IdOf(outage.MessageId()), .subject = "[benchwatch] " + text.headline}, text,
                stop);
  }

 private:
  [[nodiscard]] std::string IdOf(const std::string& token) const {
    return token + from_.substr(from_.find('@'));
  }

  Result SendHeadlines(std::span<const Notice> notices, const std::stop_token& stop) const {
    NoticeText text{fmt::format("{}, and {}", TextOf(notices.front()).headline,
                                Count(std::ssize(notices) - 1, "more notice"))};
    for (const Notice& notice : notices) text.evidence.push_back(TextOf(notice).headline);
    text.evidence.emplace_back("see benchwatch incidents for the details");
    const std::string id = IdOf(notices.front().id + "." + notices.back().id);
    return Post({.id = id, .subject = "[benchwatch] " + text.headline}, text, stop);
  }

  Result Post(Mail mail, const NoticeText& text, const std::stop_token& stop) const {
    std::vector<std::string> lines = BodyLines(text, kMostOthersInMail);
    for (std::string& line : lines) line = Printable(line);
    const std::string headline = Printable(text.headline);
    const std::string command = Printable(text.command);
    mail.from = from_;
    mail.to = to_;
    mail.time = clock_.Now();
    mail.text = fmt::format("{}\n\n{}\n", headline, Join(lines, "\n"));
    if (!command.empty()) mail.text += "reproduce: " + command + "\n";
    if (!text.link.empty()) mail.text += "\n" + text.link + "\n";
    mail.html = RenderTemplate(
        kHtml,
        Json::Object(
            {{"headline", headline}, {"lines", lines}, {"command", command}, {"link", text.link}}));
    return SendMail(server_, from_, to_, FormatMail(mail), stop);
  }

  MailServer server_;
  std::string from_;
  std::vector<std::string> to_;
  std::optional<Duration> digest_at_;
  const Clock& clock_;
};

}  // namespace

std::unique_ptr<Notifier> MakeEmailNotifier(const NotifierSetup& setup) {
  return std::make_unique<EmailNotifier>(setup);
}

}  // namespace benchwatch::daemon
