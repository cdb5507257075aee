#pragma once

#include <string>
#include <vector>

#include "core/base/time.h"

namespace benchwatch::daemon {

struct Mail {
  std::string from;  // The addresses and ids are written into headers unescaped.
  std::vector<std::string> to;
  std::string id;
  std::string reply_to_id;  // Empty for the first of a thread.
  TimePoint time;
  std::string subject;  // The subject and the bodies are encoded, so they may hold anything.
  std::string text;
  std::string html;
};

// Whether `text` is a bare ASCII address, which is safe in a header.
bool IsMailAddress(const std::string& text);

// The whole message, in ASCII lines of at most 78 characters that end with CRLF.
std::string FormatMail(const Mail& mail);

}  // namespace benchwatch::daemon
