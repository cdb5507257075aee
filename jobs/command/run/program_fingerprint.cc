#include "jobs/command/run/program_fingerprint.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/model/commits/fingerprint.h"
#include "core/os/environment.h"
#include "core/os/file_reader.h"
#include "jobs/common/run/user_program.h"

namespace benchwatch::jobs::command {
namespace {

namespace fs = std::filesystem;

// A larger library or input is known by its size and time, since reading it would take too long.
constexpr std::uintmax_t kLargestHashedInput = 64U << 20U;

// These run code that is not in them. Versions at the ends of their names are left out.
constexpr std::array<std::string_view, 30> kLaunchers{
    "apptainer", "bash",   "bazel", "cargo",       "cmake", "conda",  "ctest",   "dash",
    "docker",    "dotnet", "env",   "go",          "java",  "julia",  "lua",     "make",
    "mpiexec",   "mpirun", "ninja", "node",        "perl",  "podman", "prterun", "pypy",
    "python",    "ruby",   "sh",    "singularity", "srun",  "uv"};

// The words of the program. A shell line that only starts one program counts as that program.
std::vector<std::string> WordsOf(const CommandSpec& spec) {
  const std::vector<std::string>& words = spec.arguments;
  const bool is_plain_line = words.size() == 3 && words[0] == "/bin/sh" && words[1] == "-c" &&
                             words[2].find_first_of(";&|<>()$`\\\"'*?[~#\n") == std::string::npos;
  if (!is_plain_line) return words;
  std::vector<std::string> own = Split(words[2], " \t");
  return own.empty() || own.front().find('/') == std::string::npos ||
                 own.front().find('=') != std::string::npos
             ? words
             : own;
}

// The file that `name` starts, without links. Empty if there is none.
fs::path FindProgram(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos) return fs::canonical(name, ignored);
  for (const std::string& folder :
       Split(EnvironmentVariable("PATH").value_or("/usr/bin:/bin"), ":")) {
    const fs::path path = fs::path(folder) / name;
    if (StampOf(path) && access(path.c_str(), X_OK) == 0) return fs::canonical(path, ignored);
  }
  return {};
}

bool IsOfSystem(const std::string& path) {
  constexpr std::array kFolders{"/bin/",   "/sbin/",    "/lib/",      "/lib32/",
                                "/lib64/", "/usr/bin/", "/usr/sbin/", "/usr/lib"};
  return std::ranges::any_of(kFolders, [&](const char* start) { return path.starts_with(start); });
}

bool IsLauncher(const fs::path& program) {
  std::string name = program.filename();
  name.erase(name.find_last_not_of("0123456789.") + 1);
  return IsOfSystem(program) || std::ranges::count(kLaunchers, name) > 0 ||
         !ReadStartOfFile(program).starts_with("\177ELF");
}

std::string HashOfFile(const std::string& path) {
  FileReader reader(path);
  return Sha256OfPieces([&reader](std::string& piece) { return reader.ReadBytes(piece); });
}

// The libraries that `program` links, less the system's. Nothing if ldd is not installed.
std::optional<std::vector<std::string>> LibrariesOf(const fs::path& program) {
  constexpr int kNotInstalled = 127;
  const ProgramRun ldd =
      RunUserProgram({"/bin/sh", "-c", R"(exec ldd "$0" 2>/dev/null)", program}, true);
  if (ldd.ending.signal != 0 || ldd.ending.exit_code == kNotInstalled) return std::nullopt;
  std::vector<std::string> libraries;
  // A line is "libm.so.6 => /lib/libm.so.6 (0x7f01)", or only the part after the arrow.
  for (std::string_view line : Lines(ldd.output)) {
    constexpr std::string_view kArrow = " => ";
    if (const std::size_t arrow = line.find(kArrow); arrow != std::string_view::npos) {
      line.remove_prefix(arrow + kArrow.size());
    }
    const std::string path(Trim(line.substr(0, line.rfind(" ("))));
    if (!IsOfSystem(path)) libraries.push_back(path);
  }
  return libraries;
}

// One hash of those of `paths` that are files. Empty if none is.
std::string HashOfInputs(const std::vector<std::string>& paths) {
  std::string hashes;
  for (const std::string& path : paths) {
    const std::optional<std::string> stamp = StampOf(path);
    if (!stamp) continue;
    std::error_code ignored;
    const bool can_hash =
        fs::file_size(path, ignored) <= kLargestHashedInput && access(path.c_str(), R_OK) == 0;
    hashes += (can_hash ? HashOfFile(AbsolutePath(path)) : *stamp) + "\n";
  }
  return hashes.empty() ? "" : Sha256(hashes);
}

TextMap ReadFingerprint(const CommandSpec& spec) {
  const std::vector<std::string> words = WordsOf(spec);
  const fs::path program = FindProgram(words.front());
  if (!StampOf(program)) return {};
  const auto libraries = IsLauncher(program) ? std::nullopt : LibrariesOf(program);
  TextMap fingerprint{{libraries ? kProgramHash : kLauncherHash, HashOfFile(program)}};

  std::vector<std::string> inputs = libraries.value_or(std::vector<std::string>());
  for (std::size_t i = 1; i < words.size(); ++i) {
    const bool is_flag = words[i].starts_with('-');
    std::string path = is_flag ? words[i].substr(words[i].find('=') + 1) : words[i];
    if (fs::path(path).lexically_normal() != fs::path(spec.read).lexically_normal()) {
      inputs.push_back(std::move(path));
    }
  }
  if (std::string hash = HashOfInputs(inputs); !hash.empty()) {
    fingerprint[kInputsHash] = std::move(hash);
  }
  return fingerprint;
}

}  // namespace

TextMap FingerprintOf(const CommandSpec& spec) {
  try {
    return ReadFingerprint(spec);
  } catch (const Error&) {
    return {};  // A program may be runnable without being readable.
  }
}

}  // namespace benchwatch::jobs::command
