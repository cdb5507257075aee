#pragma once

// The templates, style and script that all HTML pages share.

#include <string>
#include <string_view>
#include <vector>

#include "core/json/json.h"

namespace benchwatch {

// Fills in a Mustache template. {{name}} is escaped, also for an attribute in quotes; {{{name}}} is
// not, and is only for our own text. Null, false, "" and an empty list skip a section.
//
// {{>name.html}} stands for one of `parts`, or for one that all pages share: tiles.html shows
// `counts`, each with a title, a count and perhaps a tone, and chart.html draws `chart`.
using TemplateParts = std::vector<std::pair<std::string, std::string_view>>;
std::string RenderTemplate(std::string_view text, const Json& values, TemplateParts parts = {});

// The contents of a <style> and of a <script> element. The script draws a chart in each element
// with a data-chart attribute; chart.js says what that holds.
std::string PageStyle();
std::string PageScript();

}  // namespace benchwatch
