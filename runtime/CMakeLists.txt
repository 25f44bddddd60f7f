find_path(OPENCL_HEADERS CL/cl_layer.h REQUIRED)
find_path(FMT_HEADERS fmt/format.h REQUIRED)
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
find_path(MSGPACK_HEADERS msgpack.hpp REQUIRED)
find_path(CURL_HEADERS curl/curl.h REQUIRED)
# The layer is a guest in other programs, so it brings no shared library with it. Only conda lacks some of the archives.
foreach(name sodium xxhash zstd archive boost_iostreams)
  find_library(LIBRARY_${name} NAMES lib${name}.a ${name} REQUIRED)
endforeach()
find_path(SODIUM_HEADERS sodium.h REQUIRED)
find_path(ARCHIVE_HEADERS archive.h REQUIRED)
find_path(BOOST_HEADERS boost/iostreams/device/mapped_file.hpp REQUIRED)

# A static library of all sources in FOLDERS, but for those that match EXCEPT.
function(add_folders name)
  cmake_parse_arguments(PARSE_ARGV 1 the "" EXCEPT "FOLDERS;USES")
  list(TRANSFORM the_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${the_FOLDERS})
  if(the_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${the_EXCEPT})
  endif()
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${the_USES})
endfunction()

file(GLOB_RECURSE product_sources CONFIGURE_DEPENDS *.c *.cpp *.h ../layer/*.cpp ../layer/*.h)
list(JOIN product_sources "\n" lines)
file(CONFIGURE OUTPUT product_sources.txt CONTENT "@lines@" @ONLY)
add_custom_command(OUTPUT source_digest.cpp DEPENDS ${product_sources} ${CMAKE_CURRENT_BINARY_DIR}/product_sources.txt
                   COMMAND ${CMAKE_COMMAND} -DLIST=product_sources.txt -DOUTPUT=source_digest.cpp
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/source_digest.cmake VERBATIM)
add_library(clkiln_source_digest STATIC ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp)
set_target_properties(clkiln_source_digest PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

# What the layer links. It holds no network code and no compiler.
add_folders(clkiln_base FOLDERS support model drivers USES clkiln_source_digest ${LIBRARY_sodium} ${LIBRARY_xxhash} ${LIBRARY_zstd} ${CMAKE_DL_LIBS} -pthread)
target_include_directories(clkiln_base SYSTEM PUBLIC ${OPENCL_HEADERS} ${FMT_HEADERS} ${SODIUM_HEADERS} PRIVATE ${TOML_HEADERS} ${MSGPACK_HEADERS})
set_source_files_properties(drivers/driver_list.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # it declares all rows again
add_folders(clkiln_cache FOLDERS cache jobs EXCEPT "/servers/|/(bundle|transfer).cpp" USES clkiln_base)
add_folders(clkiln_runtime FOLDERS compiler_interface debugger build program EXCEPT /host/ USES clkiln_cache)

# What only our own programs link. The shared libarchive would load the system's C++ runtime, which is too old for some
# drivers.
add_library(clkiln_bundle STATIC cache/store/bundle.cpp cache/store/transfer.cpp)
target_link_libraries(clkiln_bundle PUBLIC ${LIBRARY_archive} clkiln_cache)
target_include_directories(clkiln_bundle SYSTEM PRIVATE ${ARCHIVE_HEADERS})
add_folders(clkiln_offline FOLDERS machine offline USES clkiln_runtime ${LIBRARY_boost_iostreams})
target_include_directories(clkiln_offline SYSTEM PRIVATE ${BOOST_HEADERS})
add_folders(clkiln_inspection FOLDERS inspection USES clkiln_offline)
target_compile_options(clkiln_inspection PRIVATE -Og)  # it mostly waits for other programs
add_folders(clkiln_checks FOLDERS checks USES clkiln_offline)
target_compile_options(clkiln_checks PRIVATE -O0)  # it only waits for drivers, and its tables are slow to optimise

add_library(clkiln-recorder MODULE checks/recorder.c)
target_compile_definitions(clkiln-recorder PRIVATE _GNU_SOURCE)
target_link_libraries(clkiln-recorder PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(clkiln-recorder PRIVATE -O2 -fno-builtin -fno-sanitize=all)  # see its dlopen
target_link_options(clkiln-recorder PRIVATE -fno-sanitize=all)
add_library(clkiln-trial-layer MODULE checks/trial_layer.c)
target_compile_definitions(clkiln-trial-layer PRIVATE _GNU_SOURCE)
target_include_directories(clkiln-trial-layer SYSTEM PRIVATE ${OPENCL_HEADERS})
set_target_properties(clkiln-recorder clkiln-trial-layer PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

add_folders(clkiln_roles FOLDERS worker cache/remote/servers compiler_interface/igc/host
            EXCEPT "/(redis_store|translation|igc_library|observation|without_igc).cpp" USES clkiln_offline)
target_include_directories(clkiln_roles SYSTEM PRIVATE ${CURL_HEADERS})
find_library(HIREDIS NAMES libhiredis.a hiredis)
if(HIREDIS)
  target_sources(clkiln_roles PRIVATE cache/remote/servers/redis_store.cpp)
  target_compile_definitions(clkiln_roles PRIVATE CLKILN_WITH_REDIS)
  target_link_libraries(clkiln_roles PRIVATE ${HIREDIS})
else()
  message(NOTICE "hiredis is missing: there will be no redis:// remotes")
endif()

find_path(IGC_HEADERS ocl_igc_interface/fcl_ocl_device_ctx.h PATH_SUFFIXES igc)
find_library(SPIRV_TOOLS SPIRV-Tools)
if(IGC_HEADERS AND SPIRV_TOOLS)
  target_sources(clkiln_roles PRIVATE compiler_interface/igc/host/translation.cpp
                 compiler_interface/igc/host/igc_library.cpp compiler_interface/igc/host/observation.cpp)
  target_include_directories(clkiln_roles SYSTEM PRIVATE ${IGC_HEADERS} ${IGC_HEADERS}/cif
                             ${IGC_HEADERS}/ocl_igc_shared/executable_format)
  target_link_libraries(clkiln_roles PRIVATE ${SPIRV_TOOLS})
  target_compile_options(clkiln_roles PRIVATE -fno-sanitize=vptr)  # IGC's types cannot be linked to
else()
  message(NOTICE "IGC's headers or SPIRV-Tools are missing: Intel GPUs will be compiled for by their driver alone")
  target_sources(clkiln_roles PRIVATE compiler_interface/igc/host/without_igc.cpp)
endif()
