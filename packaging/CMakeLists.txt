# All that is installed beside the programs. The components are daemon, agent and client.

set(units ${PROJECT_SOURCE_DIR}/systemd)

# The prefix is filled in while installing, since `cmake --install` may be given another.
function(benchwatch_install_template template destination component)
  install(CODE "
    get_filename_component(PREFIX \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    configure_file(\"${template}\" \"\$ENV{DESTDIR}\${PREFIX}/${destination}\" @ONLY)"
    COMPONENT ${component})
endfunction()

function(benchwatch_install_service component unit)
  benchwatch_install_template(${units}/${unit}.service.in lib/systemd/system/${unit}.service
                              ${component})
  benchwatch_install_template(${units}/${component}.tmpfiles.in
                              lib/tmpfiles.d/benchwatch-${component}.conf ${component})
  install(FILES ${units}/${component}.sysusers DESTINATION lib/sysusers.d
          RENAME benchwatch-${component}.conf COMPONENT ${component})
  install(FILES ${units}/${component}.toml DESTINATION share/benchwatch COMPONENT ${component})
endfunction()

# Each program writes its own man page.
function(benchwatch_install_manual program component)
  install(CODE "
    get_filename_component(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/man/man1\" ABSOLUTE)
    file(MAKE_DIRECTORY \"\${folder}\")
    execute_process(COMMAND \"$<TARGET_FILE:${program}>\" --man-page
                    OUTPUT_FILE \"\${folder}/${program}.1\" COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT ${component})
  if(NOT program STREQUAL benchwatch-worker)
    install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program}
            COMPONENT ${component})
  endif()
endfunction()

benchwatch_install_service(daemon benchwatchd)
benchwatch_install_service(agent benchwatch-agent)
benchwatch_install_manual(benchwatchd daemon)
benchwatch_install_manual(benchwatch-agent agent)
benchwatch_install_manual(benchwatch-worker agent)
benchwatch_install_manual(benchwatch client)

install(PROGRAMS slurm/prolog slurm/epilog slurm/drain slurm/turn
        DESTINATION share/benchwatch/slurm COMPONENT agent)
install(PROGRAMS make-nvidia-devices DESTINATION share/benchwatch COMPONENT agent)

# What it takes to build a backend against the ROCm or CUDA of the machine that is measured.
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/build-backend DESTINATION share/benchwatch
        COMPONENT agent)
install(FILES ${PROJECT_SOURCE_DIR}/scripts/lib/build.sh DESTINATION share/benchwatch/src/scripts/lib
        COMPONENT agent)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/jobs DESTINATION share/benchwatch/src COMPONENT agent
        FILES_MATCHING PATTERN *.h PATTERN *.cu)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/worker/devices/gpu
        DESTINATION share/benchwatch/src/worker/devices COMPONENT agent
        PATTERN CMakeLists.txt EXCLUDE)

install(FILES completion.fish DESTINATION share/fish/vendor_completions.d RENAME benchwatch.fish
        COMPONENT client)
install(DIRECTORY github-action DESTINATION share/benchwatch COMPONENT client USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/benchwatch COMPONENT client)
