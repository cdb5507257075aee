include(${PROJECT_SOURCE_DIR}/cmake/assets.cmake)

benchwatch_library(core_html
  SOURCES page.cc
  PUBLIC core_formats)
target_include_directories(core_html SYSTEM PRIVATE ${BENCHWATCH_MUSTACHE_INCLUDE})
set_source_files_properties(page.cc PROPERTIES COMPILE_OPTIONS -Og)
benchwatch_embed(core_html
  kChartPart chart.html
  kChartScript chart.js
  kPageStyle page.css
  kTilesPart tiles.html
  kDygraphsScript ${BENCHWATCH_DYGRAPHS}/dygraph.min.js
  kDygraphsStyle ${BENCHWATCH_DYGRAPHS}/dygraph.css)
