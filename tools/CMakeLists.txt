find_path(CLI11_HEADERS CLI/CLI.hpp REQUIRED)
find_path(JSON_HEADERS nlohmann/json.hpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(clkiln ${sources})
target_include_directories(clkiln SYSTEM PRIVATE ${CLI11_HEADERS} ${JSON_HEADERS})
target_link_libraries(clkiln PRIVATE clkiln_bundle clkiln_checks clkiln_inspection)
# Each file includes CLI11, which is slow to compile and slower to optimise, and parsing runs once.
set_target_properties(clkiln PROPERTIES UNITY_BUILD ON)
target_compile_options(clkiln PRIVATE -O0)

add_executable(clkiln-worker worker/main.cpp ../runtime/drivers/pocl/interposed.c)
target_link_libraries(clkiln-worker PRIVATE clkiln_roles clkiln_checks)
target_link_options(clkiln-worker PRIVATE LINKER:--export-dynamic-symbol=pocl_check_kernel_dlhandle_cache)
add_dependencies(clkiln-worker clkiln-recorder clkiln-trial-layer)
set_target_properties(clkiln-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

if(NOT LIBRARY_boost_iostreams MATCHES "\\.a$")  # it loads the shared C++ runtime anyway
  set_target_properties(clkiln clkiln-worker PROPERTIES CLKILN_SHARED_RUNTIME ON)
endif()
