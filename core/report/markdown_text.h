#pragma once

#include <string>
#include <string_view>

namespace benchwatch {

// `text`, made printable, in about `most` bytes. It loses its middle, since a label ends with the
// name of its card.
std::string Abridged(std::string_view text, std::size_t most);

// `text` as it must be written to read the same in a paragraph or table, and to mention nobody.
// Very long text is abridged.
std::string MarkdownText(std::string_view text);

}  // namespace benchwatch
