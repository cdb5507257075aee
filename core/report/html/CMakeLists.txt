benchwatch_library(core_html
  PUBLIC core_json)
target_include_directories(core_html SYSTEM PRIVATE ${BENCHWATCH_MUSTACHE_INCLUDE})
set_source_files_properties(page.cc PROPERTIES COMPILE_OPTIONS -Og)
benchwatch_embed(core_html
  kChartPart chart.html
  kChartScript chart.js
  kPageStyle page.css
  kTilesPart tiles.html
  kDygraphsScript ${BENCHWATCH_DYGRAPHS}/dygraph.min.js
  kDygraphsStyle ${BENCHWATCH_DYGRAPHS}/dygraph.css)
