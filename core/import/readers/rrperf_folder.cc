#include "core/import/readers/rrperf_folder.h"

#include "core/base/time_text.h"
#include "core/import/parsing/source.h"
#include "core/import/parsing/yaml.h"
#include "core/os/files.h"

namespace benchwatch {
namespace {

std::string ReadIfThere(const std::string& path) {
  return StampOf(path) ? std::string(Trim(ReadTextFile(path))) : "";
}

void AddMachineFact(const std::string& name, const std::string& value, Measurement& run) {
  static const TextMap our_names{{"deviceinfo", "gpu"}, {"rocmversion", "rocm"}};
  if (value.empty() || value == "0" || value == "no rocm-smi") return;
  if (name == "hostname") {
    run.key.host = value;
  } else if (name == "sclk" || name == "mclk") {
    // The clocks of one moment do not make it another machine.
    const auto megahertz = ParseNumber(value.substr(0, value.find_first_not_of("0123456789.")));
    if (megahertz) run.telemetry[name == "sclk" ? "clock_mhz" : "memory_clock_mhz"] = *megahertz;
  } else {
    run.environment[our_names.contains(name) ? our_names.at(name) : name] = value;
  }
}

}  // namespace

Measurement DescribeRrperfRun(const std::string& path) {
  static const Regex run_name(R"(^(\d{4}-\d\d-\d\d)(?:-([0-9a-f]{4,40})-\d+)?)");
  Measurement run;
  if (!StampOf(path)) return run;
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const std::vector<std::string> names = Split(AbsolutePath(path), "/");
  if (names.size() > 1) run.run = names[names.size() - 2];
  if (const auto parts = run_name.Find(run.run)) {
    run.time = ParseTime((*parts)[1]);
    run.commit = (*parts)[2];
  }
  if (const std::string time = ReadIfThere(folder + "timestamp.txt"); !time.empty()) {
    run.time = ReadSpelledTime(time, std::nullopt, folder + "timestamp.txt:1");
  }
  if (const std::string commit = ReadIfThere(folder + "git-commit.txt"); !commit.empty()) {
    run.commit = commit == "NO_COMMIT" ? "" : commit;
  }
  const std::string specs = folder + "machine-specs.txt";
  if (const std::string text = ReadIfThere(specs);
      text.find("!rrperfMachineSpecs") != std::string::npos) {
    for (const YamlNode::Pointer& map : ParseYaml(text, specs)) {
      for (std::size_t i = 0; i + 1 < map->children.size(); i += 2) {
        AddMachineFact(map->children[i]->text, map->children[i + 1]->text, run);
      }
    }
  }
  return run;
}

}  // namespace benchwatch
