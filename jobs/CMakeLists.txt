# The files of a job kind are found by their place in its folder:
#   result_rules.cc   is linked into every program;
#   other .cc files   read and plan jobs, for the client, the agent and the worker;
#   run/*.cc          measure, and are linked only into the worker;
#   run/*.cu          go into each GPU backend (see worker/devices/gpu);
#   build.cmake       adds the libraries and flags that run/ needs, if there are any.

file(GLOB rules CONFIGURE_DEPENDS result_rules.cc */result_rules.cc)
benchwatch_library(jobs_result_rules SOURCES ${rules})

file(GLOB planning CONFIGURE_DEPENDS *.cc */*.cc)
list(REMOVE_ITEM planning ${rules})
benchwatch_library(jobs_kinds SOURCES ${planning} PUBLIC core_job PRIVATE core_analysis)

file(GLOB measuring CONFIGURE_DEPENDS */run/*.cc)
benchwatch_library(jobs_run SOURCES ${measuring} PUBLIC jobs_kinds ${CMAKE_DL_LIBS})
file(GLOB cpu_kernels CONFIGURE_DEPENDS */run/cpu_kernels.cc)
set_source_files_properties(${cpu_kernels} PROPERTIES COMPILE_OPTIONS -O3)

file(GLOB additions CONFIGURE_DEPENDS */build.cmake)
foreach(addition IN LISTS additions)
  include(${addition})
endforeach()
