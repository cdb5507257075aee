# Decides whether the CUDA backend is built, and says so. Sets BENCHWATCH_HAVE_CUDA.

set(BENCHWATCH_HAVE_CUDA OFF)
if(NOT BENCHWATCH_CUDA)
  message(STATUS "CUDA backend: not built (BENCHWATCH_CUDA is off)")
  return()
endif()

find_program(BENCHWATCH_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(BENCHWATCH_NVCC AND NOT CMAKE_CUDA_COMPILER)
  # check_language tries the compiler, so a toolkit that rejects this g++ does not stop the build.
  include(CheckLanguage)
  if(NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} ${BENCHWATCH_NVCC})
  endif()
  unset(CMAKE_CUDA_COMPILER CACHE)
  check_language(CUDA)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  if(NOT BENCHWATCH_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "BENCHWATCH_CUDA is on, but no working nvcc was found; set CUDA_HOME")
  endif()
  message(STATUS "CUDA backend: not built (no working nvcc)")
  return()
endif()

enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

set(BENCHWATCH_CUDA_ARCHITECTURES "" CACHE STRING
    "Such as 80;90. Empty: every major architecture that nvcc knows")
set(BENCHWATCH_CUDA_TARGETS ${BENCHWATCH_CUDA_ARCHITECTURES})
if(NOT BENCHWATCH_CUDA_TARGETS)
  set(BENCHWATCH_CUDA_TARGETS all-major)
endif()
set(BENCHWATCH_HAVE_CUDA ON)
message(STATUS "CUDA backend: built with CUDA ${CUDAToolkit_VERSION} for ${BENCHWATCH_CUDA_TARGETS}")
