#include <string>

#include "agent/watch/event_parser.h"
#include "agent/watch/log_line.h"
#include "agent/watch/repeat_limiter.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::parser_test {
namespace {

constexpr const char* kXid = "NVRM: Xid (PCI:0000:3b:00): 48, pid=7, name=train, an error";

bool GivesEvent(const std::string& text) {
  const auto line = ParseLogLine(text);
  return line && EventParser().Parse(line->message);
}

TEST(EventParser, FindsTheEventsOfEachDriverAndNothingElse) {
  const std::vector<std::string> lines =
      Split(ReadTextFile(TestFile("fixtures/kernel_log/events.txt")), "\n");
  ASSERT_GT(lines.size(), 50U);
  EventParser parser;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].starts_with("= ")) continue;
    const auto event = MayShowEvent(lines[i]) ? parser.Parse(lines[i]) : std::nullopt;
    const bool has_event = i + 1 < lines.size() && lines[i + 1].starts_with("= ");
    EXPECT_EQ(Trim(event ? KindOf(*event) : ""), has_event ? lines[i + 1].substr(2) : "")
        << lines[i];
  }
}

TEST(EventParser, MakesAnyBytesShortAndPrintable) {
  const auto event =
      EventParser().Parse("NVRM: Xid (PCI:0000:3b:00): 145, name=\xff\x1b[2J, RLW Fatal XC0" +
                          std::string(9000, '\xc3'));
  ASSERT_TRUE(event);
  EXPECT_EQ(event->qualifier, "fatal");
  EXPECT_THAT(event->text, AllOf(HasSubstr(R"(name=\xff\u001b[2J)"), SizeIs(kLongestEventText)));
  EXPECT_TRUE(IsUtf8(event->text));
}

TEST(LogLine, TheMessageIsFoundBehindEveryKindOfPrefix) {
  for (const std::string prefix : {"",
                                   "4,1047,8120533,-;",
                                   "4,1047,8120533,c,caller=T12;",
                                   "[    8.120533] ",
                                   "<4>[    8.120533][  T812] ",
                                   "kern  :warn  : [    8.120533] ",
                                   "[  +0.000012] ",
                                   "[Mar 1 02:00] ",
                                   "[Sun Mar  1 02:00:00 2026] ",
                                   "2026-03-01T02:00:00,120533+00:00 ",
                                   "kern  :err   : 2026-03-01T02:00:00,120533+00:00 ",
                                   "Mar  1 02:00:00 rig-07 kernel: ",
                                   "Mar 01 02:00:00.120533 rig-07 kernel: ",
                                   "Mar  1 02:00:00 rig-07 kernel: [    8.120533] ",
                                   "2026-03-01T02:00:00.120533+01:00 rig-07 kernel: ",
                                   "2026-03-01T02:00:00+0100 rig kernel: ",
                                   "Mar  1 02:00:00 rig-07 kern.warn kernel: ",
                                   "[    8.120533] rig-07 kernel: ",
                                   "<4>1 2026-03-01T02:00:00Z rig-07 kernel - - - ",
                                   "kernel: "}) {
    const std::string text = prefix + kXid;
    EXPECT_EQ(ParseLogLine(text).value_or(LogLine()).message, kXid) << prefix;
  }
}

TEST(LogLine, WhatAProgramHasWrittenDoesNotPassForTheKernels) {
  for (const std::string prefix :
       {"12,1047,8120533,-;", "<12>[    8.120533] ", "user  :warn  : [    8.120533] ",
        "Mar  1 02:00:00 rig-07 alice: ", "Mar  1 02:00:00 rig-07 ", "Mar  1 02:00:00 ",
        "Mar  1 02:00:00 rig-07 kernel[812]: ", "Mar  1 02:00:00 rig-07 alice: kernel: ",
        "Mar  1 02:00:00 alice: kernel: ", "Mar  1 02:00:00 rig-07 user.notice kernel: ",
        "2026-03-01T02:00:00.1+01:00 rig-07 sudo: grep kernel: ",
        "<13>Mar  1 02:00:00 rig kernel: ", "Mar  1 02:00:00 rig-07 alice: 4,1047,8120533,-;",
        "[    8.120533] rig-07 python[3]: ", "                               "}) {
    EXPECT_FALSE(GivesEvent(prefix + kXid)) << prefix;
  }
  EXPECT_TRUE(GivesEvent(kXid));
}

TEST(LogLine, ADateWithoutAYearIsInThePast) {
  const auto distance = [](const char* date, const char* time) {
    return std::chrono::abs(ParseLogDate(date, kStart).value() - *ParseTime(time));
  };
  EXPECT_EQ(distance("2026-03-01T02:00:00,25+01:00", "2026-03-01 01:00:00.25"), 0s);
  EXPECT_EQ(distance("2026-03-01T02:00:00-0500", "2026-03-01 07:00:00"), 0s);
  // These are in the machine's zone.
  EXPECT_LE(distance("Feb 27 02:00:00", "2026-02-27 02:00:00"), 14h);
  EXPECT_LE(distance("Dec 31 02:00:00", "2025-12-31 02:00:00"), 14h);
  EXPECT_LE(distance("Fri Mar  1 02:00:00 2024", "2024-03-01 02:00:00"), 14h);
  EXPECT_EQ(ParseLogDate("Foo 99 02:00:00", kStart), std::nullopt);
}

}  // namespace
}  // namespace benchwatch::agent::parser_test
