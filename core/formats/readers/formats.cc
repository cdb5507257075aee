#include "core/formats/readers/formats.h"

namespace benchwatch {

std::vector<ResultFormat> ResultFormats() {
  return {{"rrperf", ReadRrperf},
          {"nvbandwidth", ReadNvbandwidthText, ReadNvbandwidthJson},
          {"nccl-tests", ReadNcclTests},
          {"rocblas-bench, hipblaslt-bench", ReadBlasBench},
          {"BabelStream", ReadBabelStream},
          {"TransferBench", ReadTransferBench},
          {"Google Benchmark", nullptr, ReadGoogleBenchmark},
          {"nvbench", nullptr, ReadNvbench},
          {"hyperfine", nullptr, ReadHyperfine},
          {"pytest-benchmark", nullptr, ReadPytestBenchmark},
          {"BenchmarkTools.jl", nullptr, ReadBenchmarkTools},
          {"CSV with a value column", ReadResultCsv, nullptr, true},
          {"result lines", nullptr, ReadResultLine, true}};
}

}  // namespace benchwatch
