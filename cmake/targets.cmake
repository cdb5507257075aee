# How our libraries and programs are declared. The build tree has the layout of an installation:
# programs in bin/, backends in lib/benchwatch/.

set(BENCHWATCH_PRIVATE_LIBDIR lib/benchwatch)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BENCHWATCH_PRIVATE_LIBDIR})

function(benchwatch_configure target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  target_sources(${target} PRIVATE ${arg_SOURCES})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${BENCHWATCH_WARNINGS}>")
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Sets `result` to the .cc files in and under the current folder. It leaves out main.cc, and each
# subfolder that has a CMakeLists.txt of its own.
function(benchwatch_folder_sources result)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cc)
  file(GLOB other_targets RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  list(TRANSFORM other_targets REPLACE "CMakeLists.txt$" "")
  foreach(start IN LISTS other_targets ITEMS "main.cc")
    list(FILTER sources EXCLUDE REGEX "^${start}")
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# benchwatch_library(NAME [SOURCES ...] [PUBLIC libraries...] [PRIVATE libraries...])
# Without SOURCES, the library is made of the current folder's files.
function(benchwatch_library name)
  add_library(${name} STATIC)
  if(NOT "SOURCES" IN_LIST ARGN)
    benchwatch_folder_sources(sources)
    target_sources(${name} PRIVATE ${sources})
  endif()
  benchwatch_configure(${name} ${ARGN})
  benchwatch_use_precompiled(${name})
endfunction()

# benchwatch_program(NAME COMPONENT SOURCES ... [PRIVATE libraries...])
function(benchwatch_program name component)
  add_executable(${name})
  benchwatch_configure(${name} ${ARGN})
  benchwatch_use_precompiled(${name})
  # DT_RPATH, unlike DT_RUNPATH, also finds the libraries that a bundled library needs.
  target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../${BENCHWATCH_PRIVATE_LIBDIR}")
  if(component MATCHES "^(tests|benchmarks)$")
    set(only_by_name EXCLUDE_FROM_ALL)
  endif()
  install(TARGETS ${name} RUNTIME DESTINATION bin COMPONENT ${component} ${only_by_name})
endfunction()
