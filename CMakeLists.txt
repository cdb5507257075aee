cmake_minimum_required(VERSION 3.25)
project(benchwatch VERSION 0.1.0 LANGUAGES C CXX)

option(BENCHWATCH_TESTS "Build the tests and benchmarks" ON)
option(BENCHWATCH_WERROR "Treat compiler warnings as errors" OFF)
set(BENCHWATCH_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
set(BENCHWATCH_CUDA "AUTO" CACHE STRING "Build the CUDA backend: AUTO, ON or OFF")
set(BENCHWATCH_HIP "AUTO" CACHE STRING "Build the HIP backend: AUTO, ON or OFF")

include(cmake/compiler.cmake)
include(cmake/targets.cmake)
include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/hip.cmake)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(agent)
add_subdirectory(daemon)
add_subdirectory(client)
add_subdirectory(packaging)

add_custom_target(programs DEPENDS benchwatch benchwatchd benchwatch-agent benchwatch-worker)

if(BENCHWATCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
