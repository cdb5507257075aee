find_package(GTest REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
include(GoogleTest)

# Tests run for less time than it would take to optimise them.
add_compile_options(-O0)

benchwatch_library(test_support
  SOURCES support/fragile_disk.cc support/helpers.cc support/hook_server.cc support/programs.cc
          support/relay.cc support/scripted_agent.cc
  PUBLIC core_formats GTest::gmock GTest::gtest_main
  PRIVATE PkgConfig::httplib SQLite::SQLite3)
target_compile_definitions(test_support PRIVATE
  TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" PROGRAM_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_ins)
function(benchwatch_stand_in name)
  add_library(${name} MODULE)
  benchwatch_configure(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
  add_dependencies(test_support ${name})
endfunction()
benchwatch_stand_in(simulated SOURCES stand_ins/simulated_module.cc PRIVATE worker_devices)
set_target_properties(simulated PROPERTIES PREFIX "")
benchwatch_stand_in(scripted_nvml SOURCES stand_ins/scripted_nvml.cc)
benchwatch_stand_in(vendor_older SOURCES stand_ins/vendor_libraries.cc)
benchwatch_stand_in(vendor_newer SOURCES stand_ins/vendor_libraries.cc)
target_compile_definitions(vendor_newer PRIVATE NEWER_RELEASE)
target_compile_definitions(test_support PUBLIC STAND_IN_FOLDER="${stand_in_folder}")

# benchwatch_tests(NAME SOURCES ... PRIVATE libraries...)
function(benchwatch_tests name)
  add_executable(${name})
  benchwatch_configure(${name} ${ARGN} test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(core)
add_subdirectory(agent)
add_subdirectory(daemon)
add_subdirectory(system)
add_subdirectory(results)
add_subdirectory(web)

# This one goes into the bundle, so that it can run where the GPUs are.
benchwatch_program(benchwatch-gpu-tests tests
  SOURCES gpu/distance_test.cc gpu/gemm_test.cc gpu/transfer_test.cc
  PRIVATE worker_jobs GTest::gmock GTest::gtest_main)
add_dependencies(benchwatch-gpu-tests benchwatch-worker)
gtest_discover_tests(benchwatch-gpu-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
add_custom_target(bundled DEPENDS programs benchwatch-gpu-tests)
