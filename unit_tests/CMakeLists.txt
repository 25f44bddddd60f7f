find_package(GTest REQUIRED)
find_package(OpenCL REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

add_executable(scripted_application programs/scripted_application.cpp)
target_link_libraries(scripted_application PRIVATE clkiln_checks)
add_executable(reloading_application programs/reloading_application.cpp)
add_library(counting_layer MODULE programs/counting_layer.cpp)
add_library(example_debugger MODULE ../examples/debugger/example_debugger.c)
target_include_directories(example_debugger PRIVATE ../include)
add_library(deaf_loader SHARED programs/deaf_loader.cpp)
set_target_properties(deaf_loader PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/deaf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(threading|program)_test.cpp$")
add_executable(clkiln_tests ${sources} fuzz/targets.cpp)
target_link_libraries(clkiln_tests PRIVATE clkiln_entry_points clkiln_bundle clkiln_checks GTest::gmock_main ${RAPIDCHECK})
target_compile_definitions(clkiln_tests PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_compile_options(clkiln_tests PRIVATE -O0)
add_dependencies(clkiln_tests clkiln clkiln-worker clkiln_layer scripted_application counting_layer deaf_loader
                 example_debugger reloading_application clkiln_documents)
gtest_discover_tests(clkiln_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)

# The tests on a fake driver stand apart, so that a build with ThreadSanitizer needs little else.
add_executable(threading_tests threading_test.cpp runtime/program/program_test.cpp support/fake_driver.cpp
               support/in_folder.cpp)
target_link_libraries(threading_tests PRIVATE clkiln_entry_points GTest::gmock_main)
target_compile_options(threading_tests PRIVATE -O0)
gtest_discover_tests(threading_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

if(CLKILN_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzz/main.cpp fuzz/targets.cpp)
  target_link_libraries(fuzzer PRIVATE clkiln_bundle -fsanitize=fuzzer)
endif()
