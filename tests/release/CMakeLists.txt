# Today's protocol, in the form in which the release's was recorded.
file(GLOB protos RELATIVE ${PROJECT_SOURCE_DIR}/proto ${PROJECT_SOURCE_DIR}/proto/benchwatch/v1/*.proto)
list(TRANSFORM protos PREPEND ${PROJECT_SOURCE_DIR}/proto/ OUTPUT_VARIABLE proto_paths)
set(protocol ${CMAKE_CURRENT_BINARY_DIR}/protocol.desc)
add_custom_command(OUTPUT ${protocol}
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/proto --descriptor_set_out=${protocol} ${protos}
  DEPENDS ${proto_paths})

benchwatch_tests(release_tests SOURCES ${protocol}
  PRIVATE core_tls gRPC::grpc++ protobuf::libprotobuf)
target_compile_definitions(release_tests PRIVATE TODAYS_PROTOCOL="${protocol}")
add_dependencies(release_tests programs)
