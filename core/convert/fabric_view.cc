#include "core/convert/fabric_view.h"

#include "benchwatch/v1/fabric_service.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

static_assert(static_cast<int>(LinkState::kWrong) == v1::LinkMatrix::STATE_WRONG);

BENCHWATCH_MAPPING(FabricQuery, v1::GetFabricRequest) {
  FIELD(selector);
  FIELD(group);
  FIELD(first);
  FIELD(count);
}

BENCHWATCH_MAPPING(MatrixLine, v1::LinkMatrix::Line) {
  FIELD(name);
  FIELD(host);
  FIELD(group);
  FIELD(first);
  FIELD(count);
}

BENCHWATCH_MAPPING(MatrixCell, v1::LinkMatrix::Cell) {
  FIELD(row);
  FIELD(column);
  FIELD(state);
  FIELD(value);
  FIELD(link);
  FIELD(time);
  FIELD(series);
}

BENCHWATCH_MAPPING(LinkMatrix, v1::LinkMatrix) {
  FIELD(title);
  FIELD(unit);
  FIELD(lines);
  FIELD(cells);
}

BENCHWATCH_MAPPING(NicRow, v1::Fabric::Nic) {
  FIELD(host);
  FIELD(device);
  FIELD(group);
  FIELD(state);
  FIELD(problem);
  FIELD(partner);
  FIELD(figures);
  FIELD(time);
  FIELD(series);
}

BENCHWATCH_MAPPING(FabricView, v1::Fabric) {
  FIELD(time);
  FIELD(hosts);
  FIELD(troubled_nics);
  FIELD(pairs);
  FIELD(nics);
  FIELD(gpu_links);
  FIELD(has_offer);
}

}  // namespace benchwatch
