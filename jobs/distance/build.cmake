target_link_libraries(jobs_run PRIVATE ${BENCHWATCH_FST})
set_source_files_properties(distance/run/graph.cc PROPERTIES COMPILE_OPTIONS -O3)
# OpenFst 1.7's headers use what C++20 removed from std::allocator.
set_source_files_properties(distance/run/openfst.cc PROPERTIES COMPILE_OPTIONS -std=c++17)
