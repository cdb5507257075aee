#include "tests/release/recording.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "tests/support/helpers.h"

namespace benchwatch {
namespace {

void ExpectKeepsMembers(const Json& released, const Json& today, const std::string& path,
                        const std::set<std::string>& varying) {
  const std::vector<Json::Member> members = today.Members();
  for (const auto& [name, value] : released.Members()) {
    const std::string member_path = Join({path, name}, ".");
    if (std::ranges::find(members, name, &Json::Member::first) == members.end()) {
      ADD_FAILURE() << member_path << " is gone; it was " << value.Dump();
    } else if (varying.contains(name)) {
      EXPECT_EQ(today[name].type(), value.type()) << member_path;
    } else {
      ExpectKeeps(value, today[name], member_path, varying);
    }
  }
}

void ExpectKeepsItems(const Json& released, const Json& today, const std::string& path,
                      const std::set<std::string>& varying) {
  const std::vector<Json> released_items = released.Items();
  const std::vector<Json> items = today.Items();
  ASSERT_EQ(items.size(), released_items.size()) << path << " is " << today.Dump();
  for (std::size_t i = 0; i < items.size(); ++i) {
    ExpectKeeps(released_items[i], items[i], path + "[" + std::to_string(i) + "]", varying);
  }
}

}  // namespace

std::string ReleaseFile(const std::string& name) { return TestFile("release/9ecf97b/" + name); }

std::vector<Json> JsonLines(const std::string& text) {
  std::vector<Json> values;
  for (const std::string& line : Split(text, "\n")) values.push_back(Json::Parse(line, line));
  return values;
}

std::vector<Json> ReleaseLines(const std::string& name) {
  return JsonLines(ReadTextFile(ReleaseFile(name)));
}

void ExpectKeeps(const Json& released, const Json& today, const std::string& path,
                 const std::set<std::string>& varying) {
  const Json::Type type = released.type() == today.type() ? released.type() : Json::Type::kNull;
  if (type == Json::Type::kObject) {
    ExpectKeepsMembers(released, today, path, varying);
  } else if (type == Json::Type::kArray) {
    ExpectKeepsItems(released, today, path, varying);
  } else if (type == Json::Type::kNumber) {
    // Compilers and math libraries round differently.
    const double tolerance = 1e-9 * std::abs(released.AsNumber());
    EXPECT_NEAR(today.AsNumber(), released.AsNumber(), tolerance) << path;
  } else {
    EXPECT_EQ(today.Dump(), released.Dump()) << path;
  }
}

}  // namespace benchwatch
