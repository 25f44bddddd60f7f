find_package(OpenCL REQUIRED)
add_executable(first_result first_result.cpp)
target_link_libraries(first_result PRIVATE clkiln_runtime OpenCL::OpenCL)
