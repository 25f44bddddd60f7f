add_library(clkiln_entry_points OBJECT programs.cpp background_steps.cpp kernels.cpp launches.cpp capturing.cpp
            shared_memory.cpp extensions.cpp exports.cpp)
target_link_libraries(clkiln_entry_points PUBLIC clkiln_capture)

add_library(clkiln_layer MODULE)
target_link_libraries(clkiln_layer PRIVATE clkiln_entry_points)
set_target_properties(clkiln_layer PROPERTIES OUTPUT_NAME clkiln LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Never unloaded: the application may hold the address of one of our extension functions.
target_link_options(clkiln_layer PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-z,nodelete)
if(NOT CLKILN_SANITIZE)
  target_link_options(clkiln_layer PRIVATE LINKER:-z,defs)
endif()
