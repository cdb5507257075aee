# The GPU backends: one module for each vendor, with the kernels of every job kind.

file(GLOB kernel_sources CONFIGURE_DEPENDS *.cu ${PROJECT_SOURCE_DIR}/jobs/*/run/*.cu)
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
    SOURCES gpu_backend.cc cuda_vendor.cc ${kernel_sources}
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
    SOURCES gpu_backend.cc hip_vendor.cc ${kernel_objects}
    PRIVATE ${BENCHWATCH_HIP_LIBRARY})
  target_include_directories(hip SYSTEM PRIVATE ${BENCHWATCH_HIP_INCLUDE})
  target_compile_definitions(hip PRIVATE __HIP_PLATFORM_AMD__ "${BENCHWATCH_HIP_DEFINITION}")
endif()
