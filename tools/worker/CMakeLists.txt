find_path(CURL_HEADERS curl/curl.h REQUIRED)
add_library(clkiln_remotes STATIC remotes/curl.cpp remotes/http_store.cpp remotes/remote_store.cpp remotes/s3_site.cpp
            remotes/aws_profile.cpp remotes/aws_credentials.cpp)
target_link_libraries(clkiln_remotes PUBLIC clkiln_model clkiln_os)
target_include_directories(clkiln_remotes SYSTEM PUBLIC ${CURL_HEADERS} PRIVATE ${JSON_HEADERS})
target_compile_options(clkiln_remotes PRIVATE -Og)  # it only waits for servers
find_library(HIREDIS NAMES libhiredis.a hiredis)
if(HIREDIS)
  target_sources(clkiln_remotes PRIVATE remotes/redis_store.cpp)
  target_compile_definitions(clkiln_remotes PRIVATE CLKILN_WITH_REDIS)
  target_link_libraries(clkiln_remotes PRIVATE ${HIREDIS})
else()
  message(NOTICE "hiredis is missing: there will be no redis:// remotes")
endif()

file(GLOB for_nvidia CONFIGURE_DEPENDS compilers/nvidia/*.cpp)
add_library(clkiln_compilers STATIC compilers/compiling.cpp compilers/cut_off.cpp ${for_nvidia} compilers/igc/ocloc.cpp compilers/igc/probe.cpp)
target_link_libraries(clkiln_compilers PUBLIC clkiln_machine)
find_path(IGC_HEADERS ocl_igc_interface/fcl_ocl_device_ctx.h PATH_SUFFIXES igc)
find_library(SPIRV_TOOLS SPIRV-Tools)
if(IGC_HEADERS AND SPIRV_TOOLS AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(clkiln_compilers PRIVATE compilers/igc/translation.cpp compilers/igc/igc_library.cpp compilers/igc/observation.cpp)
  target_include_directories(clkiln_compilers SYSTEM PRIVATE ${IGC_HEADERS} ${IGC_HEADERS}/cif
                             ${IGC_HEADERS}/ocl_igc_shared/executable_format)
  target_link_libraries(clkiln_compilers PRIVATE ${SPIRV_TOOLS})
  target_compile_options(clkiln_compilers PRIVATE -fno-sanitize=vptr)  # IGC's types cannot be linked to
else()
  message(NOTICE "IGC needs its headers, SPIRV-Tools and x86-64: Intel GPUs will be compiled for by their driver alone")
  target_sources(clkiln_compilers PRIVATE compilers/igc/without_igc.cpp)
endif()

add_folder(tasks clkiln_offline clkiln_compilers clkiln_remotes clkiln_scheduling clkiln_transfer)

add_executable(clkiln-worker main.cpp pocl_interposed.c)
target_link_libraries(clkiln-worker PRIVATE clkiln_tasks clkiln_replay)
target_link_options(clkiln-worker PRIVATE LINKER:--export-dynamic-symbol=pocl_check_kernel_dlhandle_cache)
add_dependencies(clkiln-worker clkiln-recorder clkiln-trial-layer)
set_target_properties(clkiln-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
