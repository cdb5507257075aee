set(CMAKE_UNITY_BUILD OFF)

benchwatch_program(benchwatch-measure-targets tests
  SOURCES deep_check_targets.cc measure_targets.cc qualify_targets.cc sustained_targets.cc
  PRIVATE core_analysis core_import core_report)
add_dependencies(bundled benchwatch-measure-targets)

benchwatch_program(benchwatch-reading-scale benchmarks
  SOURCES reading_scale.cc
  PRIVATE core_report)
add_dependencies(benchwatch-reading-scale programs)

# It links cuBLAS, as a user's own program would, so it stays out of the bundle.
if(BENCHWATCH_HAVE_CUDA AND TARGET CUDA::cublas)
  add_executable(bare-gemm bare_gemm.cu)
  target_link_libraries(bare-gemm PRIVATE CUDA::cublas CUDA::cublasLt)
  set_target_properties(bare-gemm PROPERTIES
    CUDA_STANDARD 17 CUDA_ARCHITECTURES "${BENCHWATCH_CUDA_TARGETS}"
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

benchwatch_program(benchwatch-dashboard-scale benchmarks
  SOURCES dashboard_scale.cc
  PRIVATE core_report daemon_web CURL::libcurl)

benchwatch_program(benchwatch-detector-cost benchmarks
  SOURCES detector_cost.cc
  PRIVATE core_analysis)

benchwatch_program(benchwatch-fabric-scale benchmarks
  SOURCES fabric_scale.cc
  PRIVATE core_analysis)

if(TARGET benchwatch-postgres)
  benchwatch_program(benchwatch-load benchmarks
    SOURCES load/main.cc load/postgres_figures.cc load/simulated_fleet.cc load/store_figures.cc
    PRIVATE core_postgres core_rpc daemon_store PkgConfig::httplib PkgConfig::libpq)
  add_dependencies(benchwatch-load benchwatch-postgres programs)
endif()

benchwatch_program(benchwatch-failover benchmarks
  SOURCES failover/audit.cc failover/faulty_agent.cc failover/main.cc
  PRIVATE core_rpc test_support)
add_dependencies(benchwatch-failover programs)

if(BENCHWATCH_HAVE_CUDA)
  add_executable(bare-memory bare_memory.cu)
  set_target_properties(bare-memory PROPERTIES
    CUDA_STANDARD 17 CUDA_ARCHITECTURES "${BENCHWATCH_CUDA_TARGETS}"
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

find_library(NCCL_LIBRARY nccl)
if(BENCHWATCH_HAVE_CUDA AND NCCL_LIBRARY AND NCCL_INCLUDE_DIR)
  add_executable(bare-collective bare_collective.cu)
  target_include_directories(bare-collective SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(bare-collective PRIVATE ${NCCL_LIBRARY})
  set_target_properties(bare-collective PROPERTIES
    CUDA_STANDARD 17 CUDA_ARCHITECTURES "${BENCHWATCH_CUDA_TARGETS}"
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

benchwatch_program(benchwatch-bisection-rates benchmarks
  SOURCES bisection/main.cc
  PRIVATE core_bisect core_import)
