benchwatch_library(worker_devices
  SOURCES backends.cc cpu/cpu_backend.cc cpu/cpu_gemm.cc cpu/openblas.cc shared_library.cc
          system_facts.cc
  PUBLIC core_jobspec ${CMAKE_DL_LIBS})
set_source_files_properties(cpu/cpu_backend.cc cpu/cpu_gemm.cc PROPERTIES COMPILE_OPTIONS -O3)

if(BENCHWATCH_HAVE_CUDA)
  add_library(cuda MODULE)
  benchwatch_configure(cuda
    SOURCES gpu/cublas.cc gpu/cuda_backend.cc gpu/kernels.cu
    PRIVATE worker_devices CUDA::cudart_static)
  set_target_properties(cuda PROPERTIES
    PREFIX "" CUDA_STANDARD 17 CUDA_ARCHITECTURES "${BENCHWATCH_CUDA_TARGETS}")
  if(BENCHWATCH_WERROR)
    target_compile_options(cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
  endif()
  target_link_options(cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  install(TARGETS cuda LIBRARY DESTINATION ${BENCHWATCH_PRIVATE_LIBDIR} COMPONENT agent)
endif()
