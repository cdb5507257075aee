#include "core/import/parsing/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"

namespace benchwatch {
namespace {

constexpr std::size_t kDeepestNesting = 64;
constexpr std::size_t kMostAliasBytes = 16U << 20U;
constexpr std::size_t kBytesPerNode = 8;

std::string Text(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// Builds nodes from libyaml's events. An alias shares its anchor's node, whose size counts against
// a limit each time.
class Builder {
 public:
  Builder(std::string_view text, const std::string& name, std::size_t first_line)
      : text_(text), name_(name), first_line_(first_line) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(
        &parser_, reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data()),
        text.size());
  }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::vector<YamlNode::Pointer> Documents() {
    std::vector<YamlNode::Pointer> documents;
    while (Next() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      Next();
      documents.push_back(Build(0).node);
    }
    return documents;
  }

 private:
  struct Built {
    YamlNode::Pointer node;
    std::size_t bytes = kBytesPerNode;  // With aliases written out.
    std::size_t depth = 0;
  };

  [[nodiscard]] InputError Mistake(std::size_t line, Problem problem) const {
    return {name_ + ":" + std::to_string(first_line_ + line), std::move(problem)};
  }

  yaml_event_type_t Next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    const std::string_view before = text_.substr(0, parser_.problem_offset);
    throw Mistake(parser_.error == YAML_READER_ERROR ? std::ranges::count(before, '\n')
                                                     : parser_.problem_mark.line,
                  {"not valid YAML: " +
                       std::string(parser_.problem != nullptr ? parser_.problem : "out of memory"),
                   "use the file whole, as the program wrote it"});
  }

  void CheckDepth(std::size_t depth) const {
    if (depth <= kDeepestNesting) return;
    throw Mistake(
        event_.start_mark.line,
        {"YAML is nested over " + std::to_string(kDeepestNesting) + " deep", "flatten it"});
  }

  Built FollowAlias(std::size_t depth) {
    const auto found = anchors_.find(Text(event_.data.alias.anchor));
    if (found == anchors_.end()) {
      throw Mistake(event_.start_mark.line,
                    {"this alias has no finished anchor", "write the value out"});
    }
    CheckDepth(depth + found->second.depth);
    alias_bytes_ += found->second.bytes;
    if (alias_bytes_ > kMostAliasBytes) {
      throw Mistake(event_.start_mark.line, {"YAML aliases expand to over " +
                                                 std::to_string(kMostAliasBytes >> 20U) + " MiB",
                                             "use fewer"});
    }
    return found->second;
  }

  Built Build(std::size_t depth) {
    if (event_.type == YAML_ALIAS_EVENT) return FollowAlias(depth);
    CheckDepth(depth);
    const auto node =
        std::make_shared<YamlNode>(YamlNode{.line = first_line_ + event_.start_mark.line});
    Built built{node};
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = Text(event_.data.scalar.anchor);
      node->text = Text(event_.data.scalar.value);
      if (event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
          (node->text == "null" || node->text == "~"))
        node->text.clear();
      built.bytes += node->text.size();
    } else {
      const bool is_list = event_.type == YAML_SEQUENCE_START_EVENT;
      anchor = Text(is_list ? event_.data.sequence_start.anchor : event_.data.mapping_start.anchor);
      node->kind = is_list ? YamlNode::Kind::kList : YamlNode::Kind::kMap;
      while (Next() != (is_list ? YAML_SEQUENCE_END_EVENT : YAML_MAPPING_END_EVENT)) {
        Built child = Build(depth + 1);
        built.bytes += child.bytes;
        built.depth = std::max(built.depth, child.depth + 1);
        node->children.push_back(std::move(child.node));
      }
    }
    if (!anchor.empty()) anchors_[anchor] = built;
    return built;
  }

  std::string_view text_;
  const std::string& name_;
  std::size_t first_line_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Built> anchors_;
  std::size_t alias_bytes_ = 0;
};

}  // namespace

std::vector<YamlNode::Pointer> ParseYaml(std::string_view text, const std::string& name,
                                         std::size_t first_line) {
  return Builder(text, name, first_line).Documents();
}

}  // namespace benchwatch
