#include "tests/support/samples.h"

#include <fmt/format.h>

#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"
#include "core/os/state_folder.h"

namespace benchwatch {
namespace {

std::string GemmYaml(const RrperfGemm& gemm, int generation, int day) {
  std::vector<double> times;
  times.reserve(20);
  for (int i = 0; i < 20; ++i) times.push_back(gemm.nanoseconds + (i * 7 + day) % 5);
  const std::string problem = fmt::format("M: {0}, N: {0}, K: {0}", gemm.size);
  const std::string types = "type_A: half, trans_A: N, trans_B: T";
  const std::string solution = "mac_m: 64" + (gemm.more.empty() ? "" : ", " + gemm.more);
  const std::string measured = fmt::format(
      "device: 0, kernelGenerate: 2000000, kernelAssemble: 0, checked: true, correct: true, "
      "kernelExecute: [{}]",
      fmt::join(times, ", "));
  const std::vector<std::string> layouts{
      "client: GEMMv00\n<<: {{{0}, alpha: 2.0, {1}, {2}, loadLDS_A: true, storeLDS_D: false, "
      "{3}}}\n",
      "resultType: GEMM\ntypes: {{{1}}}\n<<: {{{0}, alpha: 2, {2}, load_A: BufferToLDS, "
      "storeLDS_D: false, "
      "architecture: {{ArchString: gfx942}}, vgprCount: 96, {3}}}\ntypes: {{{1}}}\n",
      "resultType: GEMM\nproblem: {{{0}, alpha: 2, types: {{{1}}}}}\nsolution: {{{2}, load_A: "
      "BufferToLDS, tailLoops: true, "
      "store: VGPRToGlobalMemoryWithBuffer, architecture: {{ArchString: gfx942}}}}\nbenchmark: "
      "{{vgprCount: 128, {3}}}\n"};
  return "---\n" +
         fmt::format(fmt::runtime(layouts.at(generation - 1)), problem, types, solution, measured) +
         "...\n";
}

}  // namespace

std::string Fixture(const std::string& name) {
  return ReadTextFile(TestFile("fixtures/formats/" + name));
}

std::vector<Measurement> Parsed(const std::string& text, ReadingSettings settings) {
  settings.warn = [](const Error& /*warning*/) {};
  std::vector<Measurement> results;
  for (ReadResult& result : ParseResults(text, "in.txt", settings))
    results.push_back(std::move(result.measurement));
  return results;
}

std::vector<std::string> Warnings(const std::string& text, ReadingSettings settings) {
  std::vector<std::string> warnings;
  settings.warn = [&](const Error& warning) { warnings.emplace_back(warning.what()); };
  ParseResults(text, "in.txt", settings);
  return warnings;
}

std::string Edited(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

std::vector<std::string> Described(const std::vector<Measurement>& results) {
  std::vector<std::string> lines;
  lines.reserve(results.size());
  for (const Measurement& run : results) {
    lines.push_back(Label(run.key) + ": " +
                    (run.outcome == Outcome::kOk
                         ? fmt::format("{} {}", fmt::join(run.samples, " "), run.unit)
                         : std::string(ToString(run.outcome))));
  }
  return lines;
}

std::string WriteRrperfRun(const std::string& parent, int day, int generation,
                           const std::vector<RrperfGemm>& gemms) {
  const TimePoint time = kStart + 24h * day + 2h;
  const std::string commit = fmt::format("{:08x}", 0xabc000 + day);
  std::string folder = fmt::format("{}/{}-{}-000", parent, FormatTime(time).substr(0, 10), commit);
  MakePrivateFolder(folder);
  WriteFile(folder + "/timestamp.txt", fmt::format("{}.25\n", ToMicros(time) / 1'000'000));
  WriteFile(folder + "/git-commit.txt", commit + std::string(32, 'f') + "\n");
  WriteFile(folder + "/machine-specs.txt",
            fmt::format("!rrperfMachineSpecs\ndeviceinfo: Card M\ngpuid: null\nhostname: "
                        "lab-03\nsclk: {}Mhz\nvbios: no rocm-smi\n",
                        100 + day));
  for (std::size_t i = 0; i < gemms.size(); ++i) {
    WriteFile(fmt::format("{}/gemm-{:06}.yaml", folder, i), GemmYaml(gemms[i], generation, day));
    WriteFile(fmt::format("{}/gemm-{:06}.log", folder, i), "# env: \n# command: gemm\n");
  }
  return folder;
}

}  // namespace benchwatch
