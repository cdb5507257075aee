#include "core/json/fabric_json.h"

namespace benchwatch {
namespace {

Json LinkMatrixToJson(const LinkMatrix& matrix) {
  const auto cell_to_json = [&matrix](const MatrixCell& cell) {
    return Json::Object({{"from", matrix.lines.at(cell.row).name},
                         {"to", matrix.lines.at(cell.column).name},
                         {"state", ToString(cell.state)},
                         {"value", cell.value},
                         {"link", cell.link},
                         {"time", cell.time},
                         {"series_id", cell.series}});
  };
  return Json::Object(
      {{"title", matrix.title},
       {"unit", matrix.unit},
       {"lines", Json::Array(matrix.lines, [](const MatrixLine& line) { return Json(line.name); })},
       {"cells", Json::Array(matrix.cells, cell_to_json)}});
}

Json NicRowToJson(const NicRow& nic) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return Json::Object({{"host", nic.host},
                       {"device", nic.device},
                       {"group", or_null(nic.group)},
                       {"state", nic.state},
                       {"problem", or_null(nic.problem)},
                       {"partner", or_null(nic.partner)},
                       {"figures", or_null(nic.figures)},
                       {"time", nic.time},
                       {"series_id", nic.series}});
}

}  // namespace

Json ToJson(const FabricView& view) {
  return Json::Object({{"hosts", view.hosts},
                       {"troubled_nics", view.troubled_nics},
                       {"pairs", Json::Array(view.pairs, LinkMatrixToJson)},
                       {"nics", Json::Array(view.nics, NicRowToJson)},
                       {"gpu_links", Json::Array(view.gpu_links, LinkMatrixToJson)}});
}

}  // namespace benchwatch
