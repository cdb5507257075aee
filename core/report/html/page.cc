#include "core/report/html/page.h"

#include <kainjow/mustache.hpp>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core_html_assets.h"

namespace benchwatch {
namespace {

using Data = kainjow::mustache::data;

Data ToData(const Json& json) {
  if (json.type() == Json::Type::kObject) {
    Data object;
    for (const auto& [name, value] : json.Members()) object.set(name, ToData(value));
    return object;
  }
  if (json.type() == Json::Type::kArray) {
    Data list(Data::type::list);
    for (const Json& item : json.Items()) list.push_back(ToData(item));
    return list;
  }
  if (json.type() == Json::Type::kBoolean) return {json.AsBoolean()};
  const std::string text = json.AsText();
  return text.empty() ? Data(false) : Data(Printable(text, "\n\t"));
}

}  // namespace

std::string RenderTemplate(std::string_view text, const Json& values, TemplateParts parts) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track inside the library.
  Data data = ToData(values);
  parts.insert(parts.end(), {{"chart", kChartPart}, {"tiles", kTilesPart}});
  // The library looks for a part among the values, none of which has such a name.
  for (const auto& [name, part] : parts) data.set(name + ".html", Data(std::string(part)));
  kainjow::mustache::mustache page{std::string(text)};
  std::string html = page.render(data);
  if (!page.is_valid()) throw Error({"a template is broken: " + page.error_message()});
  return html;
}

std::string PageStyle() { return std::string(kDygraphsStyle).append(kPageStyle); }

std::string PageScript() {
  // Its last line would have a debugger fetch a file.
  return std::string(kDygraphsScript.substr(0, kDygraphsScript.rfind("//# sourceMappingURL")))
      .append(kChartScript);
}

}  // namespace benchwatch
