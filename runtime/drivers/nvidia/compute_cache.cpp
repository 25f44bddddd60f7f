#include "runtime/drivers/nvidia/compute_cache.h"

#include <algorithm>
#include <set>

#include "runtime/drivers/variables.h"
#include "runtime/support/byte_reader.h"
#include "runtime/support/elf_file.h"
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

// The index and each file start with this version. A file goes on with the sizes of its key and its value, and a hash.
// The key of machine code is the driver's date, the GPU, the PTX, a NUL, and the back end's options.
constexpr uint32_t compute_cache_version = 0x41;
constexpr size_t compute_file_header = 28;
constexpr size_t most_around_ptx = 512;

/// It is also the size of the index's header.
struct IndexedFile {
  uint64_t name;
  uint64_t size;
};

/// The newest first. A build that has just ended is among the last few, even if many processes share the cache.
std::vector<IndexedFile> latest_in_index(const std::string& folder) {
  const File index = File::must_open(folder + "/index");
  if (value_at<uint32_t>(index.read_at(0, sizeof(uint32_t)), 0) != compute_cache_version) return {};
  const size_t rows = index.status().size / sizeof(IndexedFile);
  const size_t first = std::max<size_t>(rows, 257) - 256;
  const std::string bytes = index.read_at(first * sizeof(IndexedFile), 256 * sizeof(IndexedFile));
  std::vector<IndexedFile> files;
  for (size_t row = bytes.size() / sizeof(IndexedFile); row > 0; --row)
    files.push_back(value_at<IndexedFile>(bytes, (row - 1) * sizeof(IndexedFile)));
  return files;
}

/// The words that the driver gives its back end for `recipe`; the options of a link's inputs add none. Throws Error for
/// an option whose effect is not known.
std::multiset<std::string> words_for_back_end(const Recipe& recipe) {
  std::multiset<std::string> words{"--reserve-null-pointer"};
  if (recipe.step != Step::link) words.insert("-pic=false");
  for (const Option& option : parse_options(recipe.options)) {
    const std::string& flag = option.flag;
    if (matches_any({"-cl-nv-maxrregcount=*", "-cl-nv-opt-level=*", "-cl-nv-verbose"}, flag))
      for (const std::string& word : split("--" + flag.substr(7), "=")) words.insert(word);
    else if (flag == "-cl-opt-disable")
      words.insert({"--opt-level", "0"});
    else if (matches_any({"-cl-nv-*", "-nv-*"}, flag) && flag != "-nv-line-info")
      fail("option {} has not been matched", option.text);
  }
  return words;
}

struct ComputeFile {
  Strings options;
  std::string code;
};

/// Nothing if it is for other PTX.
std::optional<ComputeFile> file_for_ptx(const File& file, std::string_view ptx) {
  const std::string header = file.read_at(0, compute_file_header);
  const auto key_size = value_at<uint64_t>(header, 4);
  const auto code_size = value_at<uint64_t>(header, 12);
  if (value_at<uint32_t>(header, 0) != compute_cache_version || key_size <= ptx.size() ||
      key_size > ptx.size() + most_around_ptx)
    return std::nullopt;
  const std::string bytes = file.read_all();
  const std::string_view key = slice(bytes, compute_file_header, key_size);
  const std::string_view text = before_nul(key);
  if (!text.ends_with(ptx) || text.size() == key.size()) return std::nullopt;
  return ComputeFile{split(key.substr(text.size() + 1), " "),
                     std::string(slice(bytes, compute_file_header + key_size, code_size))};
}

}  // namespace

std::string code_in_compute_cache(std::string_view ptx, const Recipe& recipe, const Strings& variables) {
  const Strings folders = paths_in({"$CUDA_CACHE_PATH", "$HOME/.nv/ComputeCache"}, "", variables);
  try {
    for (const auto& [name, size] : folders.empty() ? std::vector<IndexedFile>() : latest_in_index(folders[0])) {
      if (size < ptx.size()) continue;
      const File file =
          File::open(fmt::format("{}/{:x}/{:x}/{:014x}", folders[0], name >> 60, name >> 56 & 15, name << 8 >> 8));
      std::optional<ComputeFile> found = file ? file_for_ptx(file, before_nul(ptx)) : std::nullopt;
      if (!found) continue;
      const bool fits = std::multiset(found->options.begin(), found->options.end()) == words_for_back_end(recipe);
      return fits && !read_elf(found->code).sections.empty() ? std::move(found->code) : "";
    }
  } catch (const Error&) {
    return {};  // a job makes the code
  }
  return {};
}

}  // namespace clkiln
