benchwatch_library(worker_devices
  SOURCES backends.cc blas/blas.cc blas/cublas.cc blas/openblas.cc blas/rocblas.cc cpu/cpu_gemm.cc
          cpu/cpu_queue.cc shared_library.cc system_facts.cc
  PUBLIC core_jobspec ${CMAKE_DL_LIBS})
set_source_files_properties(cpu/cpu_gemm.cc cpu/cpu_queue.cc PROPERTIES COMPILE_OPTIONS -O3)

set(host_sources gpu/gpu_backend.cc gpu/gpu_transfer.cc)
set(kernel_sources gpu/basic_kernels.cu gpu/gemm_kernels.cu gpu/transfer_kernels.cu)
add_custom_target(backends)

function(benchwatch_backend name)
  add_library(${name} MODULE)
  benchwatch_configure(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  install(TARGETS ${name} LIBRARY DESTINATION ${BENCHWATCH_PRIVATE_LIBDIR} COMPONENT agent)
  add_dependencies(backends ${name})
endfunction()

if(BENCHWATCH_HAVE_CUDA)
  benchwatch_backend(cuda
    SOURCES ${host_sources} gpu/cuda_vendor.cc ${kernel_sources}
    PRIVATE CUDA::cudart_static)
  set_target_properties(cuda PROPERTIES
    CUDA_STANDARD 17 CUDA_ARCHITECTURES "${BENCHWATCH_CUDA_TARGETS}")
  if(BENCHWATCH_WERROR)
    target_compile_options(cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
  endif()
endif()

if(BENCHWATCH_HAVE_HIP)
  benchwatch_hip_objects(kernel_objects ${kernel_sources})
  benchwatch_backend(hip
    SOURCES ${host_sources} gpu/hip_vendor.cc ${kernel_objects}
    PRIVATE ${BENCHWATCH_HIP_LIBRARY})
  target_include_directories(hip SYSTEM PRIVATE ${BENCHWATCH_HIP_INCLUDE})
  target_compile_definitions(hip PRIVATE __HIP_PLATFORM_AMD__ "${BENCHWATCH_HIP_DEFINITION}")
endif()
