#include "core/config/command_line.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <span>
#include <utility>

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
    Declare(subcommand, *added);
  }
}

// The commands that were named, from the program down, and the options given to any of them.
class Invocation {
 public:
  Invocation(const Command& program, const CLI::App& app) : command_(&program), app_(&app) {
    Enter();
    while (!app_->get_subcommands().empty()) {
      app_ = app_->get_subcommands().front();
      command_ = &*std::ranges::find(command_->subcommands, app_->get_name(), &Command::name);
      Enter();
    }
  }

  [[nodiscard]] ExitStatus Run() const {
    if (command_->run) return command_->run(Given());
    std::fputs(app_->help().c_str(), stderr);
    return ExitStatus::kBadInput;
  }

 private:
  void Enter() {
    path_.push_back(command_->name);
    for (const Option& option : command_->options) options_.push_back({&option, {}});
    for (auto& [option, values] : options_) {
      const CLI::Option* parsed = app_->get_option_no_throw(option->name);
      if (parsed != nullptr && parsed->count() > 0) values = UnescapeLiterals(parsed->results());
    }
    RejectExtras();
  }

  void RejectExtras() const {
    for (const std::string& extra : UnescapeLiterals(app_->remaining())) {
      const bool is_flag = extra.starts_with('-');
      std::vector<std::string> choices;
      for (const auto& [option, values] : options_) {
        if (is_flag && !IsPositional(*option)) choices.push_back(option->name);
      }
      for (const Command& subcommand : command_->subcommands) {
        if (!is_flag) choices.push_back(subcommand.name);
      }
      const std::string path = Join(path_, " ");
      throw InputError(path, {.cause = fmt::format("unexpected \"{}\"", extra),
                              .remedy = choices.empty() ? fmt::format("see {} --help", path)
                                                        : Suggest(extra, choices)});
    }
  }

  [[nodiscard]] Settings Given() const {
    const std::string path = Join(path_, " ");
    Settings settings(path);
    for (const auto& [option, values] : options_) {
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

  struct GivenOption {
    const Option* option;
    std::vector<std::string> values;
  };

  const Command* command_;
  const CLI::App* app_;
  std::vector<std::string> path_;
  std::vector<GivenOption> options_;
};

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
  return Invocation(program, app).Run();
}

}  // namespace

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
