# Reading the standard headers once, instead of for each file, saves a fifth of a cold build.
# But ccache cannot cache the result, and GCC forgets which warnings those headers turn off for
# themselves. So this is left out with ccache, and where warnings are errors.

# A file with other flags, such as -O0, reads the headers itself.
set(CMAKE_PCH_WARN_INVALID OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT BENCHWATCH_WERROR)
  list(APPEND BENCHWATCH_WARNINGS -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
  file(CONFIGURE OUTPUT standard_headers.cc CONTENT "")
  add_library(standard_headers OBJECT ${PROJECT_BINARY_DIR}/standard_headers.cc)
  target_compile_options(standard_headers PRIVATE ${BENCHWATCH_WARNINGS})  # -Wpedantic must match.
  target_precompile_headers(standard_headers PRIVATE
    <algorithm> <array> <chrono> <cmath> <functional> <map> <memory> <mutex> <optional> <set> <span>
    <stop_token> <string> <thread> <vector>)
endif()

function(benchwatch_use_precompiled target)
  if(TARGET standard_headers)
    target_precompile_headers(${target} REUSE_FROM standard_headers)
    target_compile_options(${target} PRIVATE -fPIC)  # With a program's -fPIE it would not fit.
  endif()
endfunction()
