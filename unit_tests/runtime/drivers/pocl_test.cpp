#include "runtime/drivers/pocl/binary.h"
#include "runtime/drivers/pocl/launch_code.h"
#include "runtime/support/byte_reader.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using LaunchCode = InFolder;

/// A binary of PoCL's with the kernel k, whose one file has this `path`.
std::string pocl_binary(uint32_t version, const std::string& path) {
  const auto counted = [](const std::string& text) { return bytes_of<uint32_t>(text.size()) + text; };
  const std::string files = counted(path) + counted("generic");
  const std::string name = bytes_of<uint32_t>(0) + counted("k");
  std::string folder = "AB/HASH";
  folder.resize(41);
  return std::string("poclbin\0", 8) + bytes_of<uint64_t>(1) + bytes_of(version) + bytes_of<uint32_t>(1) +
         bytes_of<uint64_t>(0) + bytes_of<uint32_t>(0) + folder + bytes_of<uint64_t>(16 + name.size() + files.size()) +
         bytes_of<uint64_t>(files.size()) + name + files;
}

TEST_F(LaunchCode, IsAddedAsALibraryOrAsTheObjectOfPocl72) {
  write("AB/HASH/k/0-0-0/k.so.o", "generic");
  write("AB/HASH/k/1-1-1/k.so.o", "object");
  write("AB/HASH/k/2-1-1/k.so", "library");
  const std::string stored = pocl_binary(12, "/k/0-0-0/k.so.o");
  ASSERT_TRUE(has_launch_code(stored, "."));
  const std::string better = add_launch_code(stored, stored, ".").binary;
  PoclBinary reread(better);
  EXPECT_THAT(reread.files, testing::UnorderedElementsAre(testing::Pair("/k/0-0-0/k.so.o", "generic"),
                                                          testing::Pair("/k/1-1-1/k.so.o", "object"),
                                                          testing::Pair("/k/2-1-1/k.so", "library")));
  EXPECT_FALSE(has_launch_code(better, "."));
}

TEST_F(LaunchCode, AnUnknownVersionIsNamed) {
  EXPECT_EQ(unknown_pocl_version(pocl_binary(12, "/k/0-0-0/k.so")), "");
  EXPECT_THAT(unknown_pocl_version(pocl_binary(13, "/k/0-0-0/k.so")), HasSubstr("version 13"));
}

}  // namespace
}  // namespace clkiln
