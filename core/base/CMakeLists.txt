benchwatch_library(core_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE ${BENCHWATCH_CSV} absl::strings absl::time OpenSSL::Crypto PkgConfig::utf8proc
          ${BENCHWATCH_RE2} spdlog::spdlog)
