target_link_libraries(jobs_run PRIVATE absl::cleanup core_git core_import)
