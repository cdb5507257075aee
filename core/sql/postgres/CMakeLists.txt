# Only the daemon's module for PostgreSQL links this, and it is built only where libpq's headers are.

pkg_check_modules(libpq QUIET IMPORTED_TARGET GLOBAL libpq>=14)
if(NOT libpq_FOUND)
  message(STATUS "PostgreSQL backend: not built, so the store is always SQLite; it needs libpq-dev")
  return()
endif()
message(STATUS "PostgreSQL backend: built against libpq ${libpq_VERSION}")

benchwatch_library(core_postgres
  PUBLIC core_sql
  PRIVATE PkgConfig::libpq PkgConfig::utf8proc)
