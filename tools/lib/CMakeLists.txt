# What only the command and the worker need.
find_path(JSON_HEADERS nlohmann/json.hpp REQUIRED)
find_path(ARCHIVE_HEADERS archive.h REQUIRED)
# The shared libarchive would load the system's C++ runtime, which is too old for some drivers.
find_library(LIBRARY_archive NAMES libarchive.a archive REQUIRED)

find_path(MSGPACK_HEADERS msgpack.hpp REQUIRED)

add_folder(os clkiln_support)
add_folder(binaries clkiln_drivers)
target_include_directories(clkiln_binaries SYSTEM PRIVATE ${MSGPACK_HEADERS})
add_folder(upkeep clkiln_jobs clkiln_os)
add_folder(transfer clkiln_upkeep ${LIBRARY_archive})
target_include_directories(clkiln_transfer SYSTEM PRIVATE ${ARCHIVE_HEADERS})
add_folder(scheduling clkiln_upkeep clkiln_jobs)
add_folder(machine clkiln_instruments clkiln_upkeep)
add_folder(offline clkiln_machine)
add_folder(inspection clkiln_offline clkiln_transfer)
target_compile_options(clkiln_inspection PRIVATE -Og)  # it mostly waits for other programs
add_folder(checks clkiln_offline clkiln_scheduling)
target_compile_options(clkiln_checks PRIVATE -O0)  # it only waits for drivers, and its tables are slow to optimise
find_path(MINIZIP_HEADERS minizip/zip.h REQUIRED)
find_path(MUJS_HEADERS mujs.h REQUIRED)
find_library(LIBRARY_minizip NAMES libminizip.a minizip REQUIRED)
find_library(LIBRARY_mujs NAMES libmujs.a mujs REQUIRED)
add_folder(replay clkiln_checks clkiln_inspection ${LIBRARY_minizip} ${LIBRARY_z} ${LIBRARY_mujs})
target_include_directories(clkiln_replay SYSTEM PRIVATE ${JSON_HEADERS} ${MINIZIP_HEADERS} ${MUJS_HEADERS})
target_compile_options(clkiln_replay PRIVATE -O1)  # it mostly waits for kernels

# The checks load these two into the processes that they watch.
add_library(clkiln-recorder MODULE checks/recorder.c)
target_compile_definitions(clkiln-recorder PRIVATE _GNU_SOURCE)
target_link_libraries(clkiln-recorder PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(clkiln-recorder PRIVATE -O2 -fno-builtin -fno-sanitize=all)  # see its dlopen
target_link_options(clkiln-recorder PRIVATE -fno-sanitize=all)
add_library(clkiln-trial-layer MODULE checks/trial_layer.c)
target_compile_definitions(clkiln-trial-layer PRIVATE _GNU_SOURCE)
target_include_directories(clkiln-trial-layer SYSTEM PRIVATE ${OPENCL_HEADERS})
set_target_properties(clkiln-recorder clkiln-trial-layer PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
