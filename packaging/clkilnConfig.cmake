# find_package(clkiln) gives the target clkiln::clkiln, and
#
#   clkiln_add_kernels(<target> NAME <name> SOURCES <file>... [OPTIONS <option>...] [DEVICE <device> | TARGETS <gpu>...]
#                      [FAIL_ON_SPILL] [MAX_REGISTERS <count>] [MAX_LOCAL_MEMORY <size>])
#
# which builds the sources as one program, and lets <target> include it as <name>.h, and
#
#   clkiln_add_test(NAME <name> CAPTURES <folder>... [SOURCE_TREE <folder>] [DEVICES <device>...] [MAX_SLOWDOWN <percent>]
#                   [JUNIT <file>])
#
# which adds `clkiln test` to CTest. Its folders start in the current source folder, and its file in the binary one.
if(NOT TARGET clkiln::clkiln)
  get_filename_component(clkiln_PROGRAM "${CMAKE_CURRENT_LIST_DIR}/../../../bin/clkiln" REALPATH)
  add_executable(clkiln::clkiln IMPORTED GLOBAL)
  set_target_properties(clkiln::clkiln PROPERTIES IMPORTED_LOCATION "${clkiln_PROGRAM}")
endif()

function(clkiln_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 given "FAIL_ON_SPILL" "NAME;DEVICE;MAX_REGISTERS;MAX_LOCAL_MEMORY" "SOURCES;OPTIONS;TARGETS")
  if(NOT given_NAME OR NOT given_SOURCES OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: clkiln_add_kernels(<target> NAME <name> SOURCES <file>... [OPTIONS ...] [DEVICE ...] [TARGETS ...] "
                        "[FAIL_ON_SPILL] [MAX_REGISTERS ...] [MAX_LOCAL_MEMORY ...])")
  endif()
  set(choice "")
  if(given_DEVICE)
    list(APPEND choice "--device=${given_DEVICE}")
  endif()
  if(given_TARGETS)
    list(JOIN given_TARGETS "," gpus)
    list(APPEND choice "--target=${gpus}")
  endif()
  if(given_FAIL_ON_SPILL)
    list(APPEND choice --fail-on-spill)
  endif()
  if(DEFINED given_MAX_REGISTERS)
    list(APPEND choice "--max-registers=${given_MAX_REGISTERS}")
  endif()
  if(DEFINED given_MAX_LOCAL_MEMORY)
    list(APPEND choice "--max-local-memory=${given_MAX_LOCAL_MEMORY}")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
  set(header "${folder}/${given_NAME}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND clkiln::clkiln build ${given_SOURCES} ${choice} --format=header -o "${header}" --depfile "${header}.d"
            -- ${given_OPTIONS}
    DEPENDS ${given_SOURCES}
    DEPFILE "${header}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Building the kernels ${given_NAME}"
    VERBATIM)
  target_sources(${target} PRIVATE "${header}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

function(clkiln_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "NAME;SOURCE_TREE;MAX_SLOWDOWN;JUNIT" "CAPTURES;DEVICES")
  if(NOT given_NAME OR NOT given_CAPTURES OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: clkiln_add_test(NAME <name> CAPTURES <folder>... [SOURCE_TREE ...] [DEVICES ...] "
                        "[MAX_SLOWDOWN ...] [JUNIT ...])")
  endif()
  set(options ${given_DEVICES})
  list(TRANSFORM options PREPEND "--device=")
  if(given_SOURCE_TREE)
    list(APPEND options "--source-tree=${given_SOURCE_TREE}")
  endif()
  if(DEFINED given_MAX_SLOWDOWN)
    list(APPEND options "--max-slowdown=${given_MAX_SLOWDOWN}")
  endif()
  if(given_JUNIT)
    get_filename_component(file "${given_JUNIT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    list(APPEND options "--junit=${file}")
  endif()
  add_test(NAME ${given_NAME} COMMAND clkiln::clkiln test ${options} ${given_CAPTURES}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  if(DEFINED given_MAX_SLOWDOWN)
    set_tests_properties(${given_NAME} PROPERTIES RUN_SERIAL ON)
  endif()
endfunction()
