#pragma once

// What the fleet's report and a card's report share.

#include <array>
#include <cstdint>
#include <string>

#include "core/report/document/document.h"
#include "daemon/questions/question_context.h"

namespace benchwatch::daemon {

// The parts of an environment that are versions, each with its title.
inline constexpr std::array<std::pair<const char*, const char*>, 7> kVersionFacts{
    {{"driver", "Driver"},
     {"runtime", "Runtime"},
     {"cuda", "CUDA"},
     {"rocm", "ROCm"},
     {"vbios", "VBIOS"},
     {"firmware", "Firmware"},
     {"kernel", "Kernel"}}};

// A document that says when it was made, and warns if the store may lack something.
Document BeginReport(const QuestionContext& context, std::string title, const std::string& scope);

// "2026-03-01 02:00"
std::string FormatMinutes(TimePoint time);

// Adds a table that lists some of `count` things. If it leaves any out, a line says how many, and
// then `where`, which tells how to see them.
void AddTable(Document::Section& section, Document::Grid grid, std::size_t count,
              const std::string& where);

}  // namespace benchwatch::daemon
