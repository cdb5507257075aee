# The module through which jobs use the network. It is built only where UCX's headers are.

pkg_check_modules(ucx QUIET IMPORTED_TARGET ucx>=1.12)
if(NOT ucx_FOUND)
  message(STATUS "UCX backend: not built, so nothing can measure the network; it needs libucx-dev")
  return()
endif()
message(STATUS "UCX backend: built against UCX ${ucx_VERSION}")

# Its name starts with "lib", which keeps the worker from taking it for a GPU backend.
add_library(benchwatch-ucx MODULE)
benchwatch_configure(benchwatch-ucx SOURCES ucx_port.cc PRIVATE PkgConfig::ucx)
install(TARGETS benchwatch-ucx LIBRARY DESTINATION ${BENCHWATCH_PRIVATE_LIBDIR} COMPONENT agent)
add_dependencies(backends benchwatch-ucx)
