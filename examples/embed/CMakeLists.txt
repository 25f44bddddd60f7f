cmake_minimum_required(VERSION 3.20)
project(embed C)

find_package(OpenCL REQUIRED)
find_package(clkiln REQUIRED)

add_executable(embed main.c)
target_link_libraries(embed PRIVATE OpenCL::OpenCL)
clkiln_add_kernels(embed NAME answer SOURCES answer.cl OPTIONS -cl-mad-enable)
