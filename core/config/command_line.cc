#include "core/config/command_line.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <span>
#include <utility>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/config/manual.h"
#include "core/os/environment.h"
#include "core/os/process.h"

namespace benchwatch {
namespace {

bool IsPositional(const Option& option) { return !option.name.starts_with("--"); }

// CLI11 looks for lists and subcommands even in the words after "--". So those words get a
// leading zero byte, which no real argument can have.
std::vector<std::string> EscapeLiterals(int argc, char** argv) {
  std::vector<std::string> words;
  bool literal = false;
  for (const std::string_view word : std::span(argv + 1, argv + argc)) {
    if (word == "--" && !std::exchange(literal, true)) continue;
    words.push_back(std::string(literal ? 1 : 0, '\0').append(word));
  }
  std::ranges::reverse(words);  // CLI11 takes the words in reverse order.
  return words;
}

std::vector<std::string> UnescapeLiterals(std::vector<std::string> words) {
  for (std::string& word : words) word.erase(0, word.starts_with('\0') ? 1 : 0);
  return words;
}

void Declare(const Command& command, CLI::App& app) {
  app.allow_extras();  // Reported by RejectExtras, which can suggest.
  app.require_subcommand(0, 1);
  if (!command.examples.empty()) app.footer("Examples:\n  " + Join(command.examples, "\n  "));
  for (const Option& option : command.options) {
    if (option.value.empty()) {
      app.add_flag(option.name, option.help)->disable_flag_override();
      continue;
    }
    CLI::Option* added = app.add_option(option.name, CLI::callback_t(), option.help);
    added->type_name(IsPositional(option) ? "" : option.value)->required(option.required);
    if (option.help.empty()) added->group("");
    if (option.repeats) {
      added->expected(1, -1)->allow_extra_args(IsPositional(option))->take_all();
    }
  }
  for (Command subcommand : command.subcommands) {
    // A parent's flags may also follow the subcommand, and are listed in its help.
    std::ranges::copy_if(command.options, std::back_inserter(subcommand.options),
                         [](const Option& option) { return !IsPositional(option); });
    CLI::App* added = app.add_subcommand(subcommand.name, subcommand.summary);
    added->group(subcommand.group.empty() ? "Subcommands" : subcommand.group);
    Declare(subcommand, *added);
  }
}

struct GivenOption {
  const Option* option;
  std::vector<std::string> values;
};

// Throws for a word that is neither one of `options` nor a subcommand.
void RejectExtras(const Command& command, const CLI::App& app, const std::string& path,
                  const std::vector<GivenOption>& options) {
  const std::vector<std::string> extras = UnescapeLiterals(app.remaining());
  if (extras.empty()) return;
  std::vector<std::string> choices;
  if (extras.front().starts_with('-')) {
    for (const auto& [option, values] : options) {
      if (!IsPositional(*option)) choices.push_back(option->name);
    }
  } else {
    choices = Collect(command.subcommands, &Command::name);
  }
  throw InputError(path, {fmt::format("unexpected \"{}\"", extras.front()),
                          choices.empty() ? fmt::format("see {} --help", path)
                                          : Suggest(extras.front(), choices)});
}

Settings ToSettings(const std::string& path, const std::vector<GivenOption>& options) {
  Settings settings(path);
  for (const auto& [option, values] : options) {
    if (values.empty()) continue;
    std::string key = option->name.substr(IsPositional(*option) ? 0 : 2);
    std::ranges::replace(key, '-', '_');
    settings.Add({.key = key,
                  .place = IsPositional(*option) ? path : option->name,
                  .shape = option->repeats ? Settings::Shape::kList : Settings::Shape::kValue,
                  .values = values});
  }
  return settings;
}

// Runs `command`, or the subcommand of it that was named. `options` are those of its parents.
ExitStatus RunCommand(const Command& command, const CLI::App& app, const std::string& path,
                      std::vector<GivenOption> options) {
  for (const Option& option : command.options) options.push_back({&option, {}});
  for (auto& [option, values] : options) {
    const CLI::Option* parsed = app.get_option_no_throw(option->name);
    if (parsed != nullptr && parsed->count() > 0) values = UnescapeLiterals(parsed->results());
  }
  RejectExtras(command, app, path, options);
  if (!app.get_subcommands().empty()) {
    const CLI::App& named = *app.get_subcommands().front();
    const auto next = std::ranges::find(command.subcommands, named.get_name(), &Command::name);
    return RunCommand(*next, named, path + " " + next->name, std::move(options));
  }
  if (command.run) return command.run(ToSettings(path, options));
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::kBadInput;
}

ExitStatus ParseAndRun(const Command& program, int argc, char** argv) {
  // The build and the shells use these two flags, so the help does not list them.
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "--man-page" || first == "--markdown" || first == "--complete") {
    const std::string text = first == "--man-page" ? ManPage(program)
                             : first == "--markdown"
                                 ? MarkdownManual(program)
                                 : Join(Completions(program, {argv + 2, argv + argc}), "\n");
    std::puts(text.c_str());
    return ExitStatus::kFine;
  }
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", fmt::format("{} {}", program.name, Version()));
  Declare(program, app);
  try {
    app.parse(EscapeLiterals(argc, argv));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitStatus::kFine;
  } catch (const CLI::ParseError& error) {
    throw InputError(program.name, {error.what(), "add --help to see the options and examples"});
  }
  return RunCommand(program, app, program.name, {});
}

}  // namespace

std::vector<Command> Grouped(std::vector<CommandGroup> groups) {
  std::vector<Command> commands;
  for (CommandGroup& group : groups) {
    for (Command& command : group.commands) {
      command.group = group.heading;
      commands.push_back(std::move(command));
    }
  }
  return commands;
}

int RunProgram(const Command& program, int argc, char** argv) {
  try {
    EndWithParent();
    const ExitStatus status = ParseAndRun(program, argc, argv);
    if (std::fflush(stdout) != 0) {
      throw Error(program.name, {.cause = "cannot write the output: " + SystemMessage(errno)});
    }
    return static_cast<int>(status);
  } catch (const std::exception& error) {
    return static_cast<int>(Complain(error));
  }
}

}  // namespace benchwatch
