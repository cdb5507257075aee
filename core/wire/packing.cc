#include "core/wire/packing.h"

#include "benchwatch/v1/measurement.pb.h"
#include "core/wire/convert.h"

namespace benchwatch {

std::string Pack(const Measurement& measurement) {
  v1::Measurement message;
  ToWire(measurement, message);
  return message.SerializeAsString();
}

Measurement UnpackMeasurement(const std::string& bytes) {
  v1::Measurement message;
  if (!message.ParseFromString(bytes)) throw Error({"a packed measurement is damaged"});
  return FromWire(message);
}

}  // namespace benchwatch
