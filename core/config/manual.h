#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/config/command_line.h"

namespace benchwatch {

// A program's man page, in roff.
std::string ManPage(const Command& program);

// The same in Markdown, for docs/reference/commands.md.
std::string MarkdownManual(const Command& program);

// `text`, escaped for a cell of a Markdown table.
std::string MarkdownCell(std::string_view text);

// What may follow `words`, the last of which is being typed. Nothing where a file's name or any
// other value goes.
std::vector<std::string> Completions(const Command& program, const std::vector<std::string>& words);

}  // namespace benchwatch
