# Fits a ThreadSanitizer build to system libraries that were built without it.

add_library(tsan_system_libraries OBJECT ${CMAKE_CURRENT_LIST_DIR}/system_libraries.cc)
set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
link_libraries("$<${is_program}:$<TARGET_OBJECTS:tsan_system_libraries>>")
add_link_options("$<${is_program}:LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map>")

# Protobuf's headers would add a member to its maps, which the installed library does not have.
target_compile_options(protobuf::libprotobuf INTERFACE -U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
