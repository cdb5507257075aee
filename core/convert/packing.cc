#include "core/convert/packing.h"

#include "benchwatch/v1/measurement.pb.h"
#include "core/convert/convert.h"

namespace benchwatch {

std::string Pack(const Measurement& measurement) {
  v1::Measurement message;
  ToMessage(measurement, message);
  return message.SerializeAsString();
}

Measurement UnpackMeasurement(const std::string& bytes) {
  v1::Measurement message;
  if (!message.ParseFromString(bytes)) throw Error({"a packed measurement is damaged"});
  return FromMessage<Measurement>(message);
}

}  // namespace benchwatch
