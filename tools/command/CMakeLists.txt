find_path(CLI11_HEADERS CLI/CLI.hpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(clkiln ${sources})
target_include_directories(clkiln SYSTEM PRIVATE ${CLI11_HEADERS} ${JSON_HEADERS})
target_link_libraries(clkiln PRIVATE clkiln_transfer clkiln_replay)
# Each file includes CLI11, which is slow to compile and slower to optimise, and parsing runs once.
set_target_properties(clkiln PROPERTIES UNITY_BUILD ON)
target_compile_options(clkiln PRIVATE -O0)
