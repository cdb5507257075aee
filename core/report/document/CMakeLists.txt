benchwatch_library(core_document
  PUBLIC core_json
  PRIVATE core_html core_report)
target_compile_options(core_document PRIVATE -Og)
benchwatch_embed(core_document
  kDocumentPage page.html)
