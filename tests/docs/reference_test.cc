// The pages of docs/reference say what the source says. With BENCHWATCH_UPDATE_DOCS set, these
// tests first write the generated pages anew.

#include <fmt/core.h>

#include <map>
#include <set>

#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/config/manual.h"
#include "core/os/environment.h"
#include "jobs/kinds.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::reference_test {
namespace {

constexpr const char* kUpdateCommand = "BENCHWATCH_UPDATE_DOCS=1 scripts/test -R ReferencePage";

std::string PagePath(const std::string& name) { return TestFile("../docs/reference/" + name); }

void ExpectGenerated(const std::string& name, const std::string& text) {
  const std::string page =
      fmt::format("<!-- Generated from the source by: {} -->\n{}", kUpdateCommand, text);
  if (EnvironmentVariable("BENCHWATCH_UPDATE_DOCS")) WriteFile(PagePath(name), page);
  EXPECT_TRUE(ReadTextFile(PagePath(name)) == page)
      << name << " is out of date; run " << kUpdateCommand;
}

TEST(ReferencePage, OfCommandsIsUpToDate) {
  std::string text =
      "# Commands\n\nThis page has the same text as `--help`. Defaults are in parentheses. A "
      "command also takes the options\nof the commands above it. See also the [exit "
      "statuses](formats.md#exit-status).\n";
  for (const char* program : {"benchwatch", "benchwatchd", "benchwatch-agent"}) {
    text += fmt::format("\n{}\n", Trim(Execute({Program(program), "--markdown"}).output));
  }
  ExpectGenerated("commands.md", text);
}

TEST(ReferencePage, OfJobKeysIsUpToDate) {
  std::string text =
      "# Job keys\n\nA `[[job]]` table takes the keys of its kind, and the [keys of every "
      "job](configuration.md#job). For\n`benchwatch run`, the key `sub_iterations` is the flag "
      "`--sub-iterations`. Defaults are in parentheses, and\nthe environment variables that `run` "
      "also reads are in brackets. [Jobs](jobs.md) describes each kind.\n";
  for (const JobKind& kind : jobs::BuiltInKinds()) {
    text += fmt::format("\n## {}\n\n{}.\n\n| Key | Value | Meaning |\n| --- | --- | --- |\n",
                        kind.name, kind.summary);
    for (const JobKey& key : kind.keys) {
      if (key.help.empty()) continue;
      const std::string variables =
          key.variables.empty() ? "" : fmt::format(" [{}]", Join(key.variables, ", "));
      text += fmt::format("| `{}` | {}{} | {}{} |\n", key.name, key.is_list ? "A list of " : "",
                          MarkdownCell(key.value), MarkdownCell(key.help), variables);
    }
  }
  ExpectGenerated("job-keys.md", text);
}

// A program, and a table of its config file, such as "[listen]". The top level is "".
using ConfigTable = std::pair<std::string, std::string>;

// The keys in the first column of each table of configuration.md.
std::map<ConfigTable, std::set<std::string>> DocumentedKeys() {
  const std::map<std::string, std::string> programs{{"## The daemon's file", "benchwatchd"},
                                                    {"## The agent's file", "benchwatch-agent"}};
  std::map<ConfigTable, std::set<std::string>> keys;
  ConfigTable table;
  for (const std::string& line : Split(ReadTextFile(PagePath("configuration.md")), "\n")) {
    if (line.starts_with("## ")) table = {programs.contains(line) ? programs.at(line) : "", ""};
    if (table.first.empty()) continue;
    if (line.starts_with("### ")) {
      table.second = Split(line, "# `").at(0);
      keys[{table.first, ""}].insert(Split(table.second, "[]").at(0));
    } else if (line.starts_with("| `")) {
      for (const std::string& key : Split(Split(line, "|").at(0), " `,")) keys[table].insert(key);
    }
  }
  return keys;
}

// A program answers a key that is like none of a table's with a list of them all.
std::set<std::string> AcceptedKeys(const ConfigTable& table) {
  const TemporaryFolder folder;
  // A suite has no keys of its own, but it also refuses "devices".
  const bool is_job = table.second == "[[job]]";
  WriteFile(folder.File("config.toml"),
            table.second + (is_job ? "\nkind = 'suite'" : "") + "\nzzzzzzzzzzzz = 1\n");
  const std::string error =
      Execute({Program(table.first), "--config", folder.File("config.toml"), "--check-config"})
          .output;
  const auto list = Regex("use one of: (.*)").Find(error);
  const std::vector<std::string> listed = Split(list ? list->at(1) : error, ", ");
  std::set<std::string> keys(listed.begin(), listed.end());
  if (is_job) keys.insert("devices");
  return keys;
}

TEST(ReferencePage, OfConfigurationHasExactlyTheKeysThatTheProgramsAccept) {
  const auto documented = DocumentedKeys();
  ASSERT_THAT(documented, Not(IsEmpty()));
  for (const auto& [table, keys] : documented) {
    EXPECT_EQ(keys, AcceptedKeys(table)) << table.first << " " << table.second;
  }
}

}  // namespace
}  // namespace benchwatch::reference_test
