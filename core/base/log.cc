#include "core/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <iostream>

#include "core/base/text.h"

namespace benchwatch {

Log::Log() : Log(std::cerr) {}

Log::Log(std::ostream& out)
    : logger_(std::make_shared<spdlog::logger>(
          "", std::make_shared<spdlog::sinks::ostream_sink_mt>(out, /*force_flush=*/true))) {
  logger_->set_pattern("%Y-%m-%dT%TZ %-7l %v", spdlog::pattern_time_type::utc);
}

void Log::Info(std::string_view message) const { logger_->info(Printable(message)); }

void Log::Warn(std::string_view message) const { logger_->warn(Printable(message)); }

}  // namespace benchwatch
