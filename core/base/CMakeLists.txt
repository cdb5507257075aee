benchwatch_library(core_base
  SOURCES accounts.cc backoff.cc clock.cc command_line.cc config_file.cc cpus.cc csv.cc digest.cc
          error.cc file_reader.cc files.cc log.cc machine.cc manual.cc network.cc new_file.cc
          pattern.cc process.cc random.cc
          secrets.cc service.cc settings.cc signals.cc spawner.cc sqlite.cc text.cc time_text.cc
          unit_spellings.cc units.cc unix_socket.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE CLI11::CLI11 ${BENCHWATCH_CSV} date::date OpenSSL::Crypto ${BENCHWATCH_RE2} spdlog::spdlog
          SQLite::SQLite3 ${BENCHWATCH_SYSTEMD} tomlplusplus::tomlplusplus)
set_source_files_properties(machine.cc PROPERTIES
  COMPILE_DEFINITIONS BENCHWATCH_VERSION="${PROJECT_VERSION}")
# Runs once at start-up, and optimising it would take longer than any other file.
set_source_files_properties(command_line.cc PROPERTIES COMPILE_OPTIONS -O0)

# g++ 12 warns of the date library's parser, wrongly, once it has inlined it.
set_source_files_properties(time_text.cc PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
