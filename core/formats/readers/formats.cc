#include "core/formats/readers/formats.h"

namespace benchwatch {

std::vector<ResultFormat> ResultFormats() {
  return {{"CSV with a value column", ReadResultCsv, nullptr, true},
          {"result lines", nullptr, ReadResultLine, true}};
}

}  // namespace benchwatch
