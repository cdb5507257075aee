#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

struct YamlNode {
  enum class Kind { kScalar, kList, kMap };
  using Pointer = std::shared_ptr<const YamlNode>;

  Kind kind = Kind::kScalar;
  std::size_t line = 0;
  std::string text;               // Of a scalar, uninterpreted. Empty for null.
  std::vector<Pointer> children;  // Of a map: key, value, key, value. Keys may repeat.
};

// The documents of a stream that begins at `first_line` of the file `name`. Tags are ignored.
// Throws InputError for bad syntax, deep nesting, or aliases that stand for too much.
std::vector<YamlNode::Pointer> ParseYaml(std::string_view text, const std::string& name,
                                         std::size_t first_line = 1);

}  // namespace benchwatch
