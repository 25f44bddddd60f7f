find_path(OPENCL_HEADERS CL/cl_layer.h REQUIRED)
find_path(FMT_HEADERS fmt/format-inl.h REQUIRED)
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
# The layer is a guest in other programs, so it brings no shared library with it.
find_library(SODIUM_ARCHIVE libsodium.a REQUIRED)
find_library(XXHASH_ARCHIVE libxxhash.a REQUIRED)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(clkiln_runtime STATIC ${sources})
target_include_directories(clkiln_runtime SYSTEM PUBLIC ${OPENCL_HEADERS} ${FMT_HEADERS} PRIVATE ${TOML_HEADERS})
target_link_libraries(clkiln_runtime PUBLIC ${SODIUM_ARCHIVE} ${XXHASH_ARCHIVE} ${ZSTD_ARCHIVE} ${CMAKE_DL_LIBS})
