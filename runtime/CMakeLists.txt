# What is loaded into an application. It holds no network code and no compiler.
find_path(OPENCL_HEADERS CL/cl_layer.h REQUIRED)
find_path(FMT_HEADERS fmt/format.h REQUIRED)
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
find_path(SODIUM_HEADERS sodium.h REQUIRED)
find_path(ZLIB_HEADERS zlib.h REQUIRED)
# The layer is a guest in other programs, so it brings no shared library with it. Only conda lacks some of the archives.
foreach(name sodium xxhash z zstd)
  find_library(LIBRARY_${name} NAMES lib${name}.a ${name} REQUIRED)
endforeach()

foreach(folder runtime layer instruments tools/lib tools/worker)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ../${folder}/*.c ../${folder}/*.cpp ../${folder}/*.h)
  list(APPEND product_sources ${found})
endforeach()
list(JOIN product_sources "\n" lines)
file(CONFIGURE OUTPUT product_sources.txt CONTENT "@lines@" @ONLY)
add_custom_command(OUTPUT source_digest.cpp DEPENDS ${product_sources} ${CMAKE_CURRENT_BINARY_DIR}/product_sources.txt
                   COMMAND ${CMAKE_COMMAND} -DLIST=product_sources.txt -DOUTPUT=source_digest.cpp
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/source_digest.cmake VERBATIM)
add_library(clkiln_source_digest STATIC ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp)
set_target_properties(clkiln_source_digest PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

add_folder(support clkiln_source_digest ${LIBRARY_sodium} ${LIBRARY_xxhash} ${LIBRARY_zstd} ${CMAKE_DL_LIBS} -pthread)
target_include_directories(clkiln_support SYSTEM PUBLIC ${OPENCL_HEADERS} ${FMT_HEADERS} ${SODIUM_HEADERS} PRIVATE ${TOML_HEADERS})
add_folder(model clkiln_support)
add_folder(drivers clkiln_model ${LIBRARY_z})
target_include_directories(clkiln_drivers SYSTEM PRIVATE ${ZLIB_HEADERS})
set_source_files_properties(drivers/driver_list.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it declares all rows again
add_folder(cache clkiln_drivers)
add_folder(jobs clkiln_cache)
add_folder(compiler_interface clkiln_jobs)
add_folder(pipeline clkiln_compiler_interface)
# The folders `late_code` of the drivers take part in the pipeline's steps, and so belong to its library.
get_target_property(of_drivers clkiln_drivers SOURCES)
set(late_code ${of_drivers})
list(FILTER late_code INCLUDE REGEX "/runtime/drivers/([a-z_]+/)?late_code/")
list(REMOVE_ITEM of_drivers ${late_code})
set_target_properties(clkiln_drivers PROPERTIES SOURCES "${of_drivers}")
target_sources(clkiln_pipeline PRIVATE ${late_code})
add_folder(program clkiln_pipeline)

# Their code runs a few times for each build, so loading it costs an application more than running it.
if(NOT CLKILN_SANITIZE)
  foreach(folder drivers jobs compiler_interface pipeline program)
    target_compile_options(clkiln_${folder} PRIVATE -Os)
  endforeach()
endif()
