cmake_minimum_required(VERSION 3.25)
project(clkiln VERSION 0.3.0 LANGUAGES C CXX DESCRIPTION "A build cache and compiler front for every OpenCL application")

option(CLKILN_WERROR "Treat warnings as errors" OFF)
option(CLKILN_TESTS "Build the tests and benchmarks" OFF)
set(CLKILN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Records are filled by naming only the members that differ from their defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -fno-semantic-interposition $<$<BOOL:${CLKILN_WERROR}>:-Werror>)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300 CLKILN_VERSION="${PROJECT_VERSION}"
                        CLKILN_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})
if(CLKILN_SANITIZE)
  add_compile_options(-fsanitize=${CLKILN_SANITIZE} -fno-sanitize-recover=all -O0 -g1)
  add_link_options(-fsanitize=${CLKILN_SANITIZE})
  add_compile_definitions(CLKILN_SANITIZED)
  # Checks by calls, and a shared fmt, save a third of the time to compile.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  link_libraries(fmt)
else()
  add_compile_definitions(FMT_HEADER_ONLY)
  # Drivers bring their own C++ runtime, which must never meet a part of ours.
  add_link_options(LINKER:--exclude-libs,ALL
                   "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:CLKILN_SHARED_RUNTIME>>>:-static-libstdc++;-static-libgcc>")
endif()

# With CMAKE_UNITY_BUILD, one compile for each target: the standard headers cost more than our own code.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Makes the library clkiln_FOLDER of all sources in and below FOLDER. Further arguments are the libraries that it uses.
function(add_folder folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(clkiln_${name} STATIC ${sources})
  target_link_libraries(clkiln_${name} PUBLIC ${ARGN})
endfunction()

add_subdirectory(runtime)
add_subdirectory(layer)
add_subdirectory(instruments)
add_subdirectory(tools/lib)
add_subdirectory(tools/worker)
add_subdirectory(tools/command)
add_subdirectory(packaging)
if(CLKILN_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
  add_subdirectory(benchmarks)
endif()
