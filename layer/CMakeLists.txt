add_library(clkiln_entry_points STATIC attaching.cpp background_steps.cpp extensions.cpp kernels.cpp launches.cpp programs.cpp)
target_link_libraries(clkiln_entry_points PUBLIC clkiln_program)
add_library(clkiln_exports OBJECT exports.cpp)
target_link_libraries(clkiln_exports PUBLIC clkiln_entry_points)

# Makes `target` a library for an application's process, which exports only what the file exports.map beside it names.
function(make_guest target)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # Never unloaded: the application may hold the address of one of our extension functions.
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
  if(NOT CLKILN_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
endfunction()

add_library(clkiln_layer MODULE)
target_link_libraries(clkiln_layer PRIVATE clkiln_exports)
set_target_properties(clkiln_layer PROPERTIES OUTPUT_NAME clkiln)
make_guest(clkiln_layer)
