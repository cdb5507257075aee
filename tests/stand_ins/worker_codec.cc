// Lets a shell script stand in for a worker. `worker_codec encode` turns a WorkerMessage in JSON
// into a frame, and `worker_codec decode` turns a WorkOrder into JSON. Both read standard input.

#include <google/protobuf/util/delimited_message_util.h>
#include <google/protobuf/util/json_util.h>

#include <iostream>
#include <iterator>

#include "benchwatch/internal/worker.pb.h"

int main(int argc, char** argv) {
  namespace util = google::protobuf::util;
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  if (argc == 2 && std::string(argv[1]) == "encode") {
    benchwatch::internal::WorkerMessage message;
    if (!util::JsonStringToMessage(input, &message).ok()) return 1;
    return util::SerializeDelimitedToOstream(message, &std::cout) ? 0 : 1;
  }
  benchwatch::internal::WorkOrder order;
  util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!order.ParseFromString(input) || !util::MessageToJsonString(order, &json, options).ok())
    return 1;
  std::cout << json << '\n';
}
