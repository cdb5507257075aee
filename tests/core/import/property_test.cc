// What must hold for any input, tried on inputs from a fixed seed.

#include <fmt/core.h>

#include <ctime>
#include <random>

#include "core/base/text.h"
#include "core/import/csv_export.h"
#include "core/import/parsing/dates_and_numbers.h"
#include "core/job/shell_words.h"
#include "core/json/measurement_json.h"
#include "tests/support/samples.h"

namespace benchwatch::property_test {
namespace {

class Dice {
 public:
  std::size_t Below(std::size_t end) { return engine_() % end; }

  std::string Piece() {
    static const std::vector<std::string> pieces{
        "a",  "Z", "7",  "-1", "1e999", ",",  ";",   "\t",      "\"", "'",      "=",
        "@",  "+", "\n", " ",  "{",     "}",  "[",   "]",       ":",  "|",      "#",
        "\\", "é", "&a", "*a", "N/A",   "->", "NaN", "\x1b[0m", "\r", "json:\""};
    return pieces[Below(pieces.size())];
  }

  std::string Name() {
    std::string name = Piece();
    for (std::size_t i = Below(6); i > 0; --i) name += Piece();
    return name;
  }

  std::string Damage(std::string text) {
    for (std::size_t i = 1 + Below(3); i > 0 && !text.empty(); --i) {
      const std::size_t at = Below(text.size());
      const std::size_t how = Below(8);
      if (how == 0) text.resize(at);
      if (how == 1) text.insert(at, text.substr(Below(text.size()), Below(80)));
      if (how > 1) text.replace(at, Below(how), how % 2 == 0 ? Piece() : "");
    }
    return text;
  }

 private:
  std::mt19937_64 engine_{2026};
};

class EveryFormat : public testing::TestWithParam<std::string> {};

TEST_P(EveryFormat, DamageGivesStorableResultsOrAnErrorThatNamesTheFile) {
  Dice dice;
  const std::string whole = Fixture(GetParam());
  for (int round = 0; round < 400; ++round) {
    const std::string text = dice.Damage(whole);
    try {
      for (const Measurement& run : Parsed(text))
        ASSERT_FALSE(FindFault(run) || run.id.empty()) << text;
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), StartsWith("in.txt")) << text;
    }
  }
}

TEST_P(EveryFormat, LineEndsColoursBlankLinesAndLogsChangeNothing) {
  Dice dice;
  const std::string whole = Fixture(GetParam());
  for (int round = 0; round < 20; ++round) {
    std::string text = "+ ./bench --all\n[12:00:01] INFO: starting, {2} devices\n";
    for (const std::string_view line : Lines(whole)) {
      text += dice.Below(2) == 0 ? std::string(line) : fmt::format("\x1b[1;32m{}\x1b[0m ", line);
      text += std::vector{"\n", "\r\n", "\r\n\r\n"}[dice.Below(3)];
    }
    if (!GetParam().ends_with(".csv")) text += "Job finished in 12 s\n";
    ASSERT_EQ(Parsed(text), Parsed(whole)) << text;
  }
}

INSTANTIATE_TEST_SUITE_P(Fixtures, EveryFormat,
                         testing::ValuesIn(ListFolder(TestFile("fixtures/formats"))),
                         [](const auto& test) { return Join(Split(test.param, "."), "_"); });

TEST(Properties, AnyMeasurementSurvivesLinesAndCsv) {
  Dice dice;
  for (int round = 0; round < 500; ++round) {
    Measurement run{.id = dice.Name(),
                    .key = {dice.Name(),
                            {{dice.Name(), dice.Name()}},
                            dice.Name(),
                            dice.Name(),
                            dice.Name(),
                            dice.Name()},
                    .unit = "us",
                    .better = Better::kHigher,
                    .time = kStart + Duration(dice.Below(1ULL << 44U)),
                    .run = dice.Name(),
                    .commit = dice.Name(),
                    .command = {dice.Name(), dice.Name()},
                    .confirmation = dice.Below(2) == 0,
                    .outcome = static_cast<Outcome>(1 + dice.Below(6)),
                    .detail = dice.Name(),
                    .counters = {{dice.Name(), 0.5}},
                    .environment = {{dice.Name(), dice.Name()}}};
    for (std::size_t i = dice.Below(3) + (run.outcome == Outcome::kOk ? 1 : 0); i > 0; --i) {
      run.samples.push_back(std::ldexp(static_cast<double>(dice.Below(2'000'000)) - 1e6,
                                       static_cast<int>(dice.Below(80)) - 40) /
                            1000);
    }
    ASSERT_THAT(Parsed(ToJson(run).Dump()), ElementsAre(run));
    ASSERT_THAT(Parsed(MeasurementCsvHeader() + ToCsv(run)), ElementsAre(run)) << ToCsv(run);
  }
}

TEST(Properties, EverySpellingOfATimeIsThatTime) {
  Dice dice;
  for (int round = 0; round < 200; ++round) {
    const auto seconds = static_cast<std::time_t>(1'000'000'000 + dice.Below(1'000'000'000));
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    for (const char* format :
         {"%Y/%m/%d %T", "%d.%m.%Y %T", "%m/%d/%y %I:%M:%S %p", "%e %B %Y, %T", "%b %e, %Y %T",
          "%d-%b-%y %T", "%a %b %e %T UTC %Y", "%a, %d %b %Y %T +0000", "%Y%m%dT%H%M%SZ"}) {
      std::string text(64, '\0');
      text.resize(std::strftime(text.data(), text.size(), format, &parts));
      ASSERT_EQ(ReadSpelledTime(text, DateOrder::kMonthFirst, ""),
                TimePoint(std::chrono::seconds(seconds)))
          << text;
    }
    for (const std::string& text :
         {fmt::format("{}", seconds), fmt::format("{}000", seconds),
          fmt::format("{}", 25569 + static_cast<double>(seconds) / 86400)}) {
      ASSERT_EQ(ReadSpelledTime(text, std::nullopt, ""), TimePoint(std::chrono::seconds(seconds)))
          << text;
    }
  }
}

TEST(Properties, EverySpellingOfANumberIsThatNumber) {
  Dice dice;
  for (int round = 0; round < 500; ++round) {
    const std::size_t high = 1 + dice.Below(999);
    const std::size_t low = dice.Below(1000);
    const std::size_t cents = dice.Below(100);
    for (const char* format : {"{}{:03},{:02}", "{},{:03}.{:02}", "{}.{:03},{:02}",
                               "{} {:03},{:02}", "+{}'{:03}.{:02}"}) {
      const std::string text = fmt::format(fmt::runtime(format), high, low, cents);
      ASSERT_EQ(ReadSpelledFigure(text, std::nullopt, "").value,
                ParseNumber(fmt::format("{}{:03}.{:02}", high, low, cents)))
          << text;
    }
  }
}

TEST(Properties, AnyWordsSurviveQuoting) {
  Dice dice;
  for (int round = 0; round < 500; ++round) {
    const std::vector<std::string> words{dice.Name(), "", dice.Piece(), dice.Name()};
    ASSERT_EQ(UnquoteWords(ShellLine(words)), words);
  }
}

}  // namespace
}  // namespace benchwatch::property_test
