find_package(GTest REQUIRED)
include(GoogleTest)

# Tests run for less time than it would take to optimise them.
add_compile_options(-O0)
# Each test file has a namespace of its own, so that several can be compiled at once.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 6)

# Reading GoogleTest's headers once saves a third of each test file's time. ccache cannot cache the
# result, so this is left out with it.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  add_compile_options(-fPIC -pthread)  # The header fits only files with the same flags.
  file(CONFIGURE OUTPUT test_headers.cc CONTENT "")
  add_library(test_headers OBJECT)
  benchwatch_configure(test_headers SOURCES ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cc
    PRIVATE GTest::gmock fmt::fmt)
  target_precompile_headers(test_headers PRIVATE
    <chrono> <filesystem> <fmt/format.h> <gmock/gmock.h> <gtest/gtest.h> <span> <stop_token> <thread>)
endif()

add_subdirectory(support)

set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_ins)
function(benchwatch_stand_in name)
  add_library(${name} MODULE)
  benchwatch_configure(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
  add_dependencies(test_support ${name})
endfunction()
benchwatch_stand_in(simulated SOURCES stand_ins/simulated_module.cc PRIVATE worker_parts)
set_target_properties(simulated PROPERTIES PREFIX "")
benchwatch_stand_in(faulty_nics SOURCES stand_ins/faulty_nics.cc)
benchwatch_stand_in(scripted_nvml SOURCES stand_ins/scripted_nvml.cc)
benchwatch_stand_in(vendor_older SOURCES stand_ins/vendor_libraries.cc)
benchwatch_stand_in(vendor_newer SOURCES stand_ins/vendor_libraries.cc)
target_compile_definitions(vendor_newer PRIVATE NEWER_RELEASE)
benchwatch_stand_in(blas_lt_older SOURCES stand_ins/blas_lt.cc)
benchwatch_stand_in(blas_lt_newer SOURCES stand_ins/blas_lt.cc)
target_compile_definitions(blas_lt_newer PRIVATE NEWER_RELEASE)
benchwatch_stand_in(nccl_stand_in SOURCES stand_ins/nccl.cc)

# nccl.h needs only two types from CUDA's headers, so the check works without them.
add_library(nccl_header_check OBJECT)
benchwatch_configure(nccl_header_check SOURCES stand_ins/nccl_header_check.cc)
find_path(NCCL_INCLUDE_DIR nccl.h)
if(NCCL_INCLUDE_DIR)
  message(STATUS "Checking our declarations of NCCL against ${NCCL_INCLUDE_DIR}/nccl.h")
  file(CONFIGURE OUTPUT no_cuda/cuda_runtime.h CONTENT
    "typedef struct CUstream_st* cudaStream_t;\ntypedef struct CUevent_st* cudaEvent_t;\n")
  file(CONFIGURE OUTPUT no_cuda/cuda_fp16.h CONTENT "")
  target_include_directories(nccl_header_check SYSTEM
    PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/no_cuda ${NCCL_INCLUDE_DIR})
endif()

add_executable(worker_codec)
benchwatch_configure(worker_codec SOURCES stand_ins/worker_codec.cc PRIVATE proto_messages)
set_target_properties(worker_codec PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${stand_in_folder})
add_dependencies(test_support worker_codec)
add_executable(instant_worker)
benchwatch_configure(instant_worker SOURCES stand_ins/instant_worker.cc PRIVATE core_launch jobs_kinds)
set_target_properties(instant_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${stand_in_folder})
target_compile_definitions(test_support PRIVATE STAND_IN_FOLDER="${stand_in_folder}")

# The test programs that mirror a source folder. Their tests have the label "unit".
add_custom_target(unit_tests)

# benchwatch_tests(NAME PRIVATE libraries...) makes one test program of the current folder's files.
function(benchwatch_tests name)
  benchwatch_folder_sources(sources)
  add_executable(${name} ${sources})
  benchwatch_configure(${name} ${ARGN} test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(TARGET test_headers)
    target_precompile_headers(${name} REUSE_FROM test_headers)
  endif()
  set(label system)
  if(NOT name MATCHES "^(system|failover|move|release|docs|chart)_tests$")
    set(label unit)
    add_dependencies(unit_tests ${name})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label})
endfunction()

add_subdirectory(core)
add_subdirectory(jobs)
add_subdirectory(worker)
add_subdirectory(agent)
add_subdirectory(daemon)
add_subdirectory(client)
add_subdirectory(system)
add_subdirectory(failover)
add_subdirectory(move)
add_subdirectory(release)
add_subdirectory(docs)
add_subdirectory(chart)

# CONTRIBUTING.md says how to build and run these.
if(BENCHWATCH_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(result_fuzzer)
  benchwatch_configure(result_fuzzer SOURCES fuzz/result_fuzzer.cc PRIVATE core_import)
  target_link_options(result_fuzzer PRIVATE -fsanitize=fuzzer)
  add_executable(kernel_log_fuzzer)
  benchwatch_configure(kernel_log_fuzzer SOURCES fuzz/kernel_log_fuzzer.cc PRIVATE agent_watch)
  target_link_options(kernel_log_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# This one goes into the bundle, so that it can run where the GPUs are.
benchwatch_program(benchwatch-gpu-tests tests
  SOURCES gpu/distance_test.cc gpu/gemm_test.cc gpu/sustained_test.cc gpu/transfer_test.cc
          gpu/collective_test.cc gpu/memory_test.cc gpu/units_test.cc
  PRIVATE worker_parts GTest::gmock GTest::gtest_main)
add_dependencies(benchwatch-gpu-tests benchwatch benchwatch-worker)
gtest_discover_tests(benchwatch-gpu-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
add_custom_target(bundled DEPENDS packaged benchwatch-gpu-tests)
