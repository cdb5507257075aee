set(protos measurement host incident access_service agent_service monitor_service)
set(generated_sources "")
foreach(name IN LISTS protos)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/benchwatch/v1/${name}.proto)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/benchwatch/v1/${name})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(grpc_flags "")
  if(name MATCHES "_service$")
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    set(grpc_flags --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
                   --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${CMAKE_CURRENT_BINARY_DIR}
            ${grpc_flags} ${source}
    DEPENDS ${source}
    COMMENT "Generating code from ${name}.proto")
  list(APPEND generated_sources ${outputs})
endforeach()

add_library(proto STATIC ${generated_sources})
target_include_directories(proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
