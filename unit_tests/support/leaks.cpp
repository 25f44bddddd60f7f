#include "unit_tests/support/leaks.h"

#include <zstd.h>

#include <memory>

#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

/// As much as can be had of the frame at the start of `bytes`.
std::string frame_at_start_of(std::string_view bytes) {
  const std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream*)> stream(ZSTD_createDStream(), ZSTD_freeDStream);
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  std::string content;
  std::string block(ZSTD_DStreamOutSize(), '\0');
  while (true) {
    ZSTD_outBuffer output{block.data(), block.size(), 0};
    const size_t result = ZSTD_decompressStream(stream.get(), &output, &input);
    content.append(block, 0, output.pos);
    if (result == 0 || ZSTD_isError(result) != 0 || output.pos == 0) return content;
  }
}

/// A bundle is compressed, and so are a large record in it, and each file of Mesa's in that.
std::string unpacked(const std::string& bytes, int depth = 3) {
  constexpr std::string_view start_of_frame = "\x28\xb5\x2f\xfd";
  std::string all = bytes;
  for (size_t at = 0; depth > 0 && (at = find_in(bytes, start_of_frame, at)) != std::string::npos; ++at)
    all += unpacked(frame_at_start_of(std::string_view(bytes).substr(at)), depth - 1);
  return all;
}

}  // namespace

std::string all_that_is_in(const std::string& path) {
  if (is_regular_file(path)) return unpacked(read_file_if_present(path).value_or(""));
  std::string text;
  for (const std::string& name : list_folder(path)) text += name + all_that_is_in(path + "/" + name);
  return text;
}

}  // namespace clkiln
