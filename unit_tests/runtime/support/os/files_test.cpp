#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

TEST(FilesOfProc, AreReadToTheirEndsAndNoFurtherThanTheLimit) {
  // Its last paragraph is about the highest addresses, and comes after many pages.
  const std::string path = "/proc/self/smaps";
  ASSERT_EQ(status_of(path).value_or(FileStatus{.size = 1}).size, 0U);
  EXPECT_THAT(read_file(path), HasSubstr("[stack]"));
  EXPECT_THAT(error_of([&] { read_file_if_present(path, 5000); }), HasSubstr("over the limit"));
}

}  // namespace
}  // namespace clkiln
