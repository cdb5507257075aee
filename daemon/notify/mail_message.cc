#include "daemon/notify/mail_message.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "core/base/digest.h"
#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch::daemon {
namespace {

// With this many bytes in one encoded word, "Subject: " and the word fit in 76 characters.
constexpr std::size_t kWordBytes = 39;
constexpr std::size_t kLongestSubject = 300;
constexpr std::size_t kBase64Line = 76;

std::string Subject(const std::string& raw) {
  const std::string subject = Shortened(Printable(raw), kLongestSubject);
  std::vector<std::string> words;
  for (std::string_view rest = subject; !rest.empty();) {
    const std::string_view piece = Utf8Prefix(rest, kWordBytes);
    words.push_back(fmt::format("=?UTF-8?B?{}?=", ToBase64(piece)));
    rest.remove_prefix(piece.size());
  }
  return Join(words, "\r\n ");
}

// No line of Base64 begins with "--", so any boundary will do.
std::string Part(std::string_view type, const std::string& content) {
  std::string canonical;
  for (const std::string_view line : Lines(content)) canonical.append(line).append("\r\n");
  const std::string encoded = ToBase64(canonical);
  return fmt::format(
      "--part\r\nContent-Type: {}; charset=UTF-8\r\nContent-Transfer-Encoding: "
      "base64\r\n\r\n{}\r\n",
      type, absl::StrJoin(absl::StrSplit(encoded, absl::ByLength(kBase64Line)), "\r\n"));
}

}  // namespace

bool IsMailAddress(const std::string& text) {
  static const Regex address(R"(^[\w.+=%'-]+@[\w.+=%'-]+$)");
  return address.Find(text).has_value();
}

std::string FormatMail(const Mail& mail) {
  std::string message = fmt::format(
      "Date: {}\r\nFrom: benchwatch <{}>\r\nTo: {}\r\nSubject: {}\r\nMessage-ID: <{}>\r\n",
      FormatUtc("%a, %d %b %Y %T +0000", mail.time), mail.from, Join(mail.to, ",\r\n "),
      Subject(mail.subject), mail.id);
  if (!mail.reply_to_id.empty()) {
    message += fmt::format("In-Reply-To: <{0}>\r\nReferences: <{0}>\r\n", mail.reply_to_id);
  }
  return message +
         "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n"
         "Content-Type: multipart/alternative; boundary=part\r\n\r\n" +
         Part("text/plain", mail.text) + Part("text/html", mail.html) + "--part--\r\n";
}

}  // namespace benchwatch::daemon
