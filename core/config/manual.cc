#include "core/config/manual.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/os/environment.h"

namespace benchwatch {
namespace {

bool IsFlag(const Option& option) { return option.name.starts_with("--"); }

std::string Roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}});
}

std::string Details(const Command& command) {
  std::string text;
  for (const Option& option : command.options) {
    if (option.help.empty()) continue;
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", Roff(IsFlag(option) ? option.name : ""),
                        Roff(option.value), Roff(option.help));
  }
  if (command.examples.empty()) return text;
  text += ".PP\n.RS 4\n.EX\n";
  for (const std::string& example : command.examples) text += Roff(example) + "\n";
  return text + ".EE\n.RE\n";
}

std::string Subcommands(const Command& command, const std::string& path) {
  std::string text;
  for (const Command& subcommand : command.subcommands) {
    const std::string name = path + " " + subcommand.name;
    text += fmt::format(".SS \"{}\"\n{}.\n{}{}", Roff(name), Roff(subcommand.summary),
                        Details(subcommand), Subcommands(subcommand, name));
  }
  return text;
}

// A table of the subcommands by task. It is empty if they are not grouped.
std::string MarkdownGroups(const Command& command, const std::string& path) {
  std::string rows;
  std::string group;
  for (const Command& subcommand : command.subcommands) {
    if (subcommand.group.empty()) continue;
    const bool is_first = std::exchange(group, subcommand.group) != subcommand.group;
    rows += is_first ? fmt::format("{}| {} | ", rows.empty() ? "" : " |\n", group) : ", ";
    rows += fmt::format("[`{0}`](#{1}-{0})", subcommand.name, path);
  }
  return rows.empty() ? "" : "| Task | Commands |\n| --- | --- |\n" + rows + " |\n\n";
}

std::string MarkdownSection(const Command& command, const std::string& path, int level) {
  std::string rows;
  for (const Option& option : command.options) {
    if (option.help.empty()) continue;
    const std::string usage = (IsFlag(option) ? option.name + " " : "") + option.value;
    rows += fmt::format("| `{}{}` | {} |\n", MarkdownCell(Trim(usage)),
                        option.repeats ? " ..." : "", MarkdownCell(option.help));
  }
  std::string text = fmt::format("{} {}\n\n{}{}\n\n", std::string(level, '#'), path,
                                 command.summary, command.summary.ends_with('.') ? "" : ".");
  if (!rows.empty()) text += "| Option | Meaning |\n| --- | --- |\n" + rows + "\n";
  text += MarkdownGroups(command, path);
  if (!command.examples.empty()) text += "```sh\n" + Join(command.examples, "\n") + "\n```\n\n";
  for (const Command& subcommand : command.subcommands) {
    text += MarkdownSection(subcommand, path + " " + subcommand.name, level + 1);
  }
  return text;
}

}  // namespace

std::string MarkdownManual(const Command& program) {
  return MarkdownSection(program, program.name, 2);
}

std::string MarkdownCell(std::string_view text) {
  return absl::StrReplaceAll(std::string(text), {{"|", "\\|"}, {"<", "\\<"}});
}

std::string ManPage(const Command& program) {
  const bool has_commands = !program.subcommands.empty();
  return fmt::format(
      ".TH {0} 1 \"\" \"benchwatch {1}\"\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n\\fB{0}\\fR{3} "
      "[\\fIOPTION\\fR]...\n.SH OPTIONS\n{4}{5}{6}.SH \"EXIT STATUS\"\n0 fine; 1 a regression or a "
      "wrong result; 2 bad usage or input; 3 no verdict.\n.SH \"SEE ALSO\"\nThe manual in "
      "share/doc/benchwatch, beginning with guide/tutorial.md.\n",
      program.name, Version(), Roff(program.summary), has_commands ? " \\fICOMMAND\\fR" : "",
      Details(program), has_commands ? ".SH COMMANDS\n" : "", Subcommands(program, program.name));
}

std::vector<std::string> Completions(const Command& program,
                                     const std::vector<std::string>& words) {
  const Command* command = &program;
  std::vector<Option> options = program.options;
  bool is_value = false;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const auto subcommand = std::ranges::find(command->subcommands, words[i], &Command::name);
    if (!is_value && subcommand != command->subcommands.end()) {
      command = &*subcommand;
      options.insert(options.end(), command->options.begin(), command->options.end());
    }
    const auto option = std::ranges::find(options, words[i], &Option::name);
    is_value = option != options.end() && IsFlag(*option) && !option->value.empty();
  }
  const std::string typed = words.empty() ? "" : words.back();
  std::vector<std::string> choices;
  if (typed.starts_with('-')) {
    options.push_back({"--help", "", "Help"});
    for (const Option& option : options) {
      if (IsFlag(option) && !option.help.empty()) choices.push_back(option.name);
    }
  } else if (!is_value) {
    for (const Command& subcommand : command->subcommands) choices.push_back(subcommand.name);
  }
  std::erase_if(choices,
                [&typed](const std::string& choice) { return !choice.starts_with(typed); });
  return choices;
}

}  // namespace benchwatch
