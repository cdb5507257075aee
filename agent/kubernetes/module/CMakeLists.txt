# The kubelet's protocol is not in proto/, since every program links all that is there.
set(stem ${CMAKE_CURRENT_BINARY_DIR}/pod_resources)
add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${CMAKE_CURRENT_BINARY_DIR}
          --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          ${CMAKE_CURRENT_SOURCE_DIR}/pod_resources.proto
  DEPENDS pod_resources.proto
  COMMENT "Generating code from pod_resources.proto")
add_library(proto_kubelet STATIC ${stem}.pb.cc ${stem}.grpc.pb.cc)
target_include_directories(proto_kubelet SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto_kubelet PUBLIC gRPC::grpc++ protobuf::libprotobuf)
target_compile_options(proto_kubelet PRIVATE -Og)

# Of the worker's parts it takes only the reader of AMD's topology in sysfs.
benchwatch_library(kubernetes_parts
  PUBLIC agent_kubernetes core_json
  PRIVATE core_job proto_kubelet worker_parts CURL::libcurl)

# Its name starts with "lib", which keeps the worker from taking it for a GPU backend.
add_library(benchwatch-kubernetes MODULE)
benchwatch_configure(benchwatch-kubernetes SOURCES main.cc PRIVATE kubernetes_parts)
# It is optional so that the programs can be installed after scripts/demo, which does not build it.
install(TARGETS benchwatch-kubernetes LIBRARY DESTINATION ${BENCHWATCH_PRIVATE_LIBDIR}
        COMPONENT agent OPTIONAL)
