#pragma once

// The values of a result's environment that identify the program that was measured.

#include <string_view>

namespace benchwatch {

// The hash of a compiled program.
inline constexpr const char* kProgramHash = "program_sha256";
// The hash of a script, an interpreter or a system tool, which may run any other code.
inline constexpr const char* kLauncherHash = "launcher_sha256";
// One hash of the libraries that the program links, and of the files that its arguments name.
inline constexpr const char* kInputsHash = "inputs_sha256";

// True for kProgramHash, and for names that other tools give it, such as "binary_sha".
bool IsProgramHash(std::string_view name);

// True for all of the above. Such values change with most builds, and say nothing of the machine.
bool IsFingerprint(std::string_view name);

}  // namespace benchwatch
