#include "jobs/common/run/nccl.h"

#include <fmt/core.h>
#include <unistd.h>

#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/job/assignment.h"
#include "core/os/environment.h"
#include "core/os/files.h"
#include "jobs/common/run/shared_library.h"

namespace benchwatch::jobs {
namespace {

constexpr const char* kNcclFileVariable = "BENCHWATCH_NCCL_LIBRARY";

std::vector<std::string> NcclFiles(const std::string& backend) {
  if (const auto named = EnvironmentVariable(kNcclFileVariable)) return {*named};
  if (backend == "hip") return LibraryNames("librccl.so", {1}, RocmLibraryFolder());
  if (backend == "cuda") return LibraryNames("libnccl.so", {2}, "/usr/local/cuda/lib64");
  return {};
}

// The minor version has had two digits since 2.9.
std::string NcclVersionText(int code) {
  const int major = code < 10'000 ? 1000 : 10'000;
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

// The first value of a name counts, as it does for the library.
void AddNcclSetting(std::string_view line, TextMap& settings) {
  constexpr std::size_t kLongestValue = 1024;
  const std::size_t equals = line.find('=');
  const std::string name(line.substr(0, equals));
  const bool is_setting = name.starts_with("NCCL_") || name.starts_with("RCCL_");
  // A PKEY is the number of an InfiniBand partition.
  if (!is_setting || equals == std::string_view::npos ||
      (LooksSecret(name) && name != "NCCL_IB_PKEY")) {
    return;
  }
  settings.emplace(Shortened(Printable(name), kLongestValue),
                   Shortened(Printable(line.substr(equals + 1)), kLongestValue));
}

}  // namespace

Nccl::Nccl(const std::string& backend) : name_(backend == "hip" ? "RCCL" : "NCCL") {
  const SharedLibrary library(NcclFiles(backend));
  try {
#define BENCHWATCH_NCCL_LOAD(name, type) name = library.Get<type>(#name);
    BENCHWATCH_NCCL_FUNCTIONS(BENCHWATCH_NCCL_LOAD)
#undef BENCHWATCH_NCCL_LOAD
  } catch (const Error& error) {
    const std::string& why = error.problem().cause;
    throw InputError(
        {fmt::format("{} cannot be loaded{}{}", name_, why.empty() ? "" : ": ", why),
         fmt::format("install {} 2.7 or later, or name its file in {}", name_, kNcclFileVariable)});
  }
  last_error_ = library.Find<NcclLastError>("ncclGetLastError");
  int code = 0;
  Require(ncclGetVersion(&code), "to give its version");
  version_ = NcclVersionText(code);
}

void Nccl::Require(int status, const char* doing) const {
  if (status == kNcclSuccess) return;
  const char* last = last_error_ != nullptr ? last_error_(nullptr) : nullptr;
  const std::string detail(Trim(last != nullptr ? last : ""));
  throw Error({fmt::format("{} failed {}: {}{}", name_, doing, ncclGetErrorString(status),
                           detail.empty() ? "" : ": " + Printable(detail))});
}

std::string InstalledNccl(const std::string& backend) {
  try {
    return Nccl(backend).Description();
  } catch (const Error&) {
    return "";
  }
}

TextMap NcclSettings() {
  TextMap settings;
  for (char** variable = environ; *variable != nullptr; ++variable)
    AddNcclSetting(*variable, settings);
  const std::string own_file =
      EnvironmentVariable("NCCL_CONF_FILE")
          .value_or(EnvironmentVariable("HOME").value_or("") + "/.nccl.conf");
  for (const std::string& file : {own_file, std::string("/etc/nccl.conf")}) {
    const std::string text = ReadSystemFile(file).value_or("");
    for (const std::string_view line : Lines(text)) AddNcclSetting(line, settings);
  }
  return settings;
}

}  // namespace benchwatch::jobs
