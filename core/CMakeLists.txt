# A folder may depend only on those above it.
add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(analysis)
add_subdirectory(jobspec)
add_subdirectory(formats)
add_subdirectory(launch)
add_subdirectory(wire)
add_subdirectory(report)
