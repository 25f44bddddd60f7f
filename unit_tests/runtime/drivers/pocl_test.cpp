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

TEST_F(LaunchCode, IsTakenAsALibraryOrAsTheObjectOfPocl72AndOnlyIfItIsWhole) {
  const std::string code = read_file(SOURCE_FOLDER "/unit_tests/fuzz/seeds/host-code/launch");
  write("AB/HASH/k/1-1-1/k.so.o", code);
  write("AB/HASH/k/2-1-1/k.so", code);
  write("AB/HASH/k/2-1-1/parallel_AbCdEf.so", code);
  write("AB/HASH/k/3-1-1/k.so", code.substr(0, code.size() - 1));
  for (size_t page = 0; page * 4096 < code.size(); ++page) {
    const size_t size = std::min<size_t>(4096, code.size() - page * 4096);
    write(fmt::format("AB/HASH/k/4-{}-1/k.so", page), std::string(code).replace(page * 4096, size, size, '\0'));
  }
  const std::string stored = pocl_binary(12, "/k/0-0-0/k.so.o");
  std::string better = with_code(stored, code_in_own_cache(stored, "."));
  EXPECT_THAT(error_of([&] { check_pocl_binary(better); }), HasSubstr("/k/0-0-0/k.so.o is damaged"));
  Strings names;
  for (const DriverFile& file : take_code_out(better)) names.push_back(file.name);
  EXPECT_THAT(names, ElementsAre("/k/1-1-1/k.so.o", "/k/2-1-1/k.so"));
  EXPECT_THAT(PoclBinary(better).files(), IsEmpty());
}

TEST_F(LaunchCode, AnUnknownVersionIsNamed) {
  EXPECT_EQ(unknown_pocl_version(pocl_binary(12, "/k/0-0-0/k.so")), "");
  EXPECT_THAT(unknown_pocl_version(pocl_binary(13, "/k/0-0-0/k.so")), HasSubstr("version 13"));
}

}  // namespace
}  // namespace clkiln
