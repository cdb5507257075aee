# proto_messages needs only Protobuf. proto_services adds the gRPC stubs, which a worker must not load.

file(GLOB_RECURSE protos RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.proto)
set(CMAKE_UNITY_BUILD OFF)  # Generated files reuse their private names.
add_library(proto_messages STATIC)
add_library(proto_services STATIC)
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "(.*)[.]proto" "${CMAKE_CURRENT_BINARY_DIR}/\\1" stem ${proto})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(grpc_flags "")
  target_sources(proto_messages PRIVATE ${stem}.pb.cc)
  if(proto MATCHES "_service[.]proto$")
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    set(grpc_flags --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
                   --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    target_sources(proto_services PRIVATE ${stem}.grpc.pb.cc)
  endif()
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${CMAKE_CURRENT_BINARY_DIR}
            ${grpc_flags} ${CMAKE_CURRENT_SOURCE_DIR}/${proto}
    DEPENDS ${proto}
    COMMENT "Generating code from ${proto}")
endforeach()

target_include_directories(proto_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto_messages PUBLIC protobuf::libprotobuf)
target_link_libraries(proto_services PUBLIC proto_messages gRPC::grpc++)
# The stubs only call gRPC, so more optimisation would only slow the build.
target_compile_options(proto_services PRIVATE -Og)
