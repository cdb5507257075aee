if(NOT TARGET core_postgres)
  return()
endif()

# It must link no Protobuf messages, which a process may register only once.
add_library(benchwatch-postgres MODULE)
benchwatch_folder_sources(sources)
benchwatch_configure(benchwatch-postgres SOURCES ${sources} ../move_mark.cc PRIVATE core_postgres)
target_link_options(benchwatch-postgres PRIVATE LINKER:--exclude-libs,ALL)
# It is optional so that the programs can be installed after scripts/demo, which does not build it.
install(TARGETS benchwatch-postgres LIBRARY DESTINATION ${BENCHWATCH_PRIVATE_LIBDIR}
        COMPONENT daemon OPTIONAL)
