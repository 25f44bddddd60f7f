# What is loaded into an application only for captures, times and a debugger.
file(GLOB sources CONFIGURE_DEPENDS capture/*.cpp debugger/*.cpp timing/*.cpp)
add_library(clkiln_instruments STATIC ${sources})
target_link_libraries(clkiln_instruments PUBLIC clkiln_program clkiln_binaries)
if(NOT CLKILN_SANITIZE)
  target_compile_options(clkiln_instruments PRIVATE -Os)
endif()

file(GLOB sources CONFIGURE_DEPENDS entry_points/*.cpp)
add_library(clkiln-instruments MODULE ${sources})
target_link_libraries(clkiln-instruments PRIVATE clkiln_instruments clkiln_entry_points)
set_target_properties(clkiln-instruments PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
make_guest(clkiln-instruments)
add_dependencies(clkiln_layer clkiln-instruments)
