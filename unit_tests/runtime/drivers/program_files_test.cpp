// zlib stands in for a driver, as a library that opens the file that it is told to.
#include "runtime/drivers/program_files.h"

#include "runtime/support/os/libraries.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using BorrowingFiles = InFolder;

TEST_F(BorrowingFiles, ADriverFindsThoseOfAnotherFolderOnlyWhileItStarts) {
  const std::string name = "0a/" + std::string(38, 'b');
  write("theirs/" + name, "code");
  const auto is_found = [&] {
    const SharedLibrary zlib("libz.so.1", SharedLibrary::Binding::lazy);
    void* file = zlib.function<void*(const char*, const char*)>("gzopen")(path("own_files/" + name).c_str(), "r");
    return file != nullptr && zlib.function<int(void*)>("gzclose")(file) == 0;
  };
  const auto start_driver = [&] {
    std::optional<BorrowedFiles> borrowed;
    borrowed.emplace(OwnFiles{.libraries = {"libz.so*"}, .folder = "own_files"}, "libz.so.1", path("theirs"));
    const bool was_found = is_found();
    borrowed.reset();
    std::_Exit(was_found && !is_found() ? 0 : 1);
  };
  EXPECT_EXIT(start_driver(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace clkiln
