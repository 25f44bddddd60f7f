#include "tools/lib/replay/array_files.h"

#include <algorithm>

#include "runtime/support/hash.h"
#include "unit_tests/support/in_folder.h"

namespace clkiln {
namespace {

using ArrayFiles = InFolder;

TEST_F(ArrayFiles, LargeNoiseIsStoredAsItIsAndZerosAreCompressed) {
  constexpr size_t size = 2 << 20;
  std::string noise;
  while (noise.size() < size) noise += from_hex(digest(std::to_string(noise.size()))).value_or("");
  const ScalarType byte = *std::ranges::find(scalar_types, 1U, &ScalarType::size);
  for (const std::string& bytes : {noise, std::string(size, '\0')}) {
    TypedArray array{byte};
    array.shape = {size};
    array.bytes = bytes;
    write_array("a.npz", array);
    EXPECT_TRUE(read_array("a.npz").bytes == bytes);
    EXPECT_EQ(contains(read_file("a.npz"), bytes.substr(size / 2, 1000)), bytes == noise);
    remove_file("a.npz");
  }
}

}  // namespace
}  // namespace clkiln
