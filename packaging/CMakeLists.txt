add_custom_command(OUTPUT clkiln.1 clkiln.bash _clkiln
                   COMMAND clkiln --write-documents clkiln.1 clkiln.bash _clkiln DEPENDS clkiln)
add_custom_target(clkiln_documents ALL DEPENDS clkiln.1 clkiln.bash _clkiln)

# bin, lib and libexec are fixed: each program finds the others from its own place, wherever the tree is moved.
install(TARGETS clkiln clkiln_layer RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS clkiln-worker clkiln-instruments clkiln-recorder clkiln-trial-layer RUNTIME DESTINATION libexec LIBRARY DESTINATION libexec)
install(FILES clkilnConfig.cmake ${PROJECT_BINARY_DIR}/lib/cmake/clkiln/clkilnConfigVersion.cmake DESTINATION lib/cmake/clkiln)
install(FILES clkiln-warm.service DESTINATION lib/systemd/user)
install(FILES clkiln.lay DESTINATION share/clkiln)
install(PROGRAMS slurm/clkiln-slurm-warm DESTINATION bin)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/clkiln.1 DESTINATION share/man/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/clkiln.bash DESTINATION share/bash-completion/completions RENAME clkiln)
foreach(folder site-functions vendor-completions)  # Debian's zsh looks only in the latter
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_clkiln DESTINATION share/zsh/${folder})
endforeach()
install(DIRECTORY ../include/clkiln DESTINATION include)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE DESTINATION share/doc/clkiln)
install(DIRECTORY ../docs DESTINATION share/doc/clkiln)

include(CMakePackageConfigHelpers)
configure_file(clkilnConfig.cmake ${PROJECT_BINARY_DIR}/lib/cmake/clkiln/clkilnConfig.cmake COPYONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lib/cmake/clkiln/clkilnConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The clkiln developers")
set(CPACK_PACKAGE_DESCRIPTION "An OpenCL layer that caches program builds, shares them between machines, and compiles offline.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1, libcurl4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "intel-opencl-icd, intel-ocloc, gdb")
include(CPack)
