find_path(CLI11_HEADERS CLI/CLI.hpp REQUIRED)
find_path(JSON_HEADERS nlohmann/json.hpp REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS iostreams)
find_package(LibArchive REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp)
add_library(clkiln_tools STATIC ${sources})
target_link_libraries(clkiln_tools PUBLIC clkiln_runtime)

file(GLOB sources CONFIGURE_DEPENDS checks/*.cpp)
add_library(clkiln_checks STATIC ${sources})
target_link_libraries(clkiln_checks PUBLIC clkiln_tools)
target_compile_options(clkiln_checks PRIVATE -O0)  # it only waits for drivers, and its tables are slow to optimise

add_library(clkiln-recorder MODULE checks/recorder.c)
target_compile_definitions(clkiln-recorder PRIVATE _GNU_SOURCE)
target_link_libraries(clkiln-recorder PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(clkiln-recorder PRIVATE -O2 -fno-sanitize=all)  # see its dlopen
target_link_options(clkiln-recorder PRIVATE -fno-sanitize=all)
set_target_properties(clkiln-recorder PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

# Apart, because libarchive would slow each start of the worker.
add_library(clkiln_bundle STATIC bundle/bundle.cpp)
target_link_libraries(clkiln_bundle PUBLIC clkiln_tools LibArchive::LibArchive)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(clkiln ${sources})
target_include_directories(clkiln SYSTEM PRIVATE ${CLI11_HEADERS} ${JSON_HEADERS})
target_link_libraries(clkiln PRIVATE clkiln_bundle clkiln_checks Boost::iostreams)
set_target_properties(clkiln PROPERTIES CLKILN_SHARED_RUNTIME ON)  # libarchive loads it anyway
# Parsing runs once, and optimising it takes longer than all the rest.
set_source_files_properties(command/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB sources CONFIGURE_DEPENDS worker/*.cpp)
list(FILTER sources EXCLUDE REGEX "igc.cpp$")
add_executable(clkiln-worker ${sources})

target_sources(clkiln-worker PRIVATE worker/remotes/remote_store.cpp)
find_library(HIREDIS NAMES libhiredis.a hiredis)
if(HIREDIS)
  target_sources(clkiln-worker PRIVATE worker/remotes/redis_store.cpp)
  target_compile_definitions(clkiln-worker PRIVATE CLKILN_WITH_REDIS)
  target_link_libraries(clkiln-worker PRIVATE ${HIREDIS})
else()
  message(NOTICE "hiredis is missing: there will be no redis:// remotes")
endif()
find_path(CURL_HEADERS curl/curl.h)
if(CURL_HEADERS)
  target_sources(clkiln-worker PRIVATE worker/remotes/http_store.cpp)
  target_compile_definitions(clkiln-worker PRIVATE CLKILN_WITH_HTTP)
  target_include_directories(clkiln-worker SYSTEM PRIVATE ${CURL_HEADERS})
else()
  message(NOTICE "libcurl's headers are missing: there will be no http(s):// remotes")
endif()

find_path(IGC_HEADERS ocl_igc_interface/fcl_ocl_device_ctx.h PATH_SUFFIXES igc)
find_library(SPIRV_TOOLS SPIRV-Tools)
if(IGC_HEADERS AND SPIRV_TOOLS)
  target_sources(clkiln-worker PRIVATE worker/igc.cpp)
  target_include_directories(clkiln-worker SYSTEM PRIVATE ${IGC_HEADERS} ${IGC_HEADERS}/cif
                             ${IGC_HEADERS}/ocl_igc_shared/executable_format)
  target_link_libraries(clkiln-worker PRIVATE ${SPIRV_TOOLS})
  target_compile_options(clkiln-worker PRIVATE -fno-sanitize=vptr)  # IGC's types cannot be linked to
else()
  message(NOTICE "IGC's headers or SPIRV-Tools are missing: Intel GPUs will be compiled for by their driver alone")
  target_sources(clkiln-worker PRIVATE worker/without_igc.cpp)
endif()
target_link_libraries(clkiln-worker PRIVATE clkiln_checks)
add_dependencies(clkiln-worker clkiln-recorder)
set_target_properties(clkiln-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
