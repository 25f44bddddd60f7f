// zlib stands in for a driver, as a library that opens the file that it is told to.
#include "tools/worker/tasks/driver_start.h"

#include "runtime/support/os/libraries.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using DriverStart = InFolder;

TEST_F(DriverStart, ADriverFindsTheWholeFilesOfAnotherFolderOnlyWhileItStarts) {
  const std::string whole = "0a/" + std::string(38, 'b');
  const std::string damaged = "0a/" + std::string(38, 'c');
  const std::string bytes = read_file(SOURCE_FOLDER "/unit_tests/fuzz/seeds/mesa-file/spirv");
  write("theirs/" + whole, bytes);
  write("theirs/" + damaged, bytes.substr(0, bytes.size() - 1));
  const auto is_found = [&](const std::string& name) {
    const SharedLibrary zlib("libz.so.1", SharedLibrary::Binding::lazy);
    void* file = zlib.function<void*(const char*, const char*)>("gzopen")(path("own_files/" + name).c_str(), "r");
    return file != nullptr && zlib.function<int(void*)>("gzclose")(file) == 0;
  };
  const auto start = [&] {
    bool has_found_only_whole = false;
    const DriverFiles needed =
        start_driver({.libraries = {"libz.so*"}, .folder = "own_files"}, "libz.so.1", path("theirs"), 0s,
                     [&] { has_found_only_whole = is_found(whole) && !is_found(damaged); });
    std::_Exit(has_found_only_whole && needed.size() == 1 && needed[0].bytes == bytes && !is_found(whole) ? 0 : 1);
  };
  EXPECT_EXIT(start(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace clkiln
