find_path(CLI11_HEADERS CLI/CLI.hpp REQUIRED)
find_path(JSON_HEADERS nlohmann/json.hpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp)
add_library(clkiln_tools STATIC ${sources})
target_link_libraries(clkiln_tools PUBLIC clkiln_runtime)

file(GLOB sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(clkiln ${sources})
target_include_directories(clkiln SYSTEM PRIVATE ${CLI11_HEADERS} ${JSON_HEADERS})
target_link_libraries(clkiln PRIVATE clkiln_tools)
# Parsing runs once, and optimising it takes longer than all the rest.
set_source_files_properties(command/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB sources CONFIGURE_DEPENDS worker/*.cpp)
add_executable(clkiln-worker ${sources})
target_link_libraries(clkiln-worker PRIVATE clkiln_tools)
set_target_properties(clkiln-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
