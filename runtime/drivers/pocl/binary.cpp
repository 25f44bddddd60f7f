#include "runtime/drivers/pocl/binary.h"

#include <algorithm>

#include "runtime/model/intermediate.h"
#include "runtime/support/byte_reader.h"
#include "runtime/support/elf_file.h"

namespace clkiln {
namespace {

constexpr uint64_t has_global_variables = 2;

struct KernelSizes {
  uint64_t whole;
  uint64_t files;  ///< they come last
};

std::string_view take_counted(ByteReader& reader) { return reader.take(reader.take<uint32_t>()); }
std::string counted(std::string_view bytes) { return bytes_of<uint32_t>(bytes.size()).append(bytes); }

/// After its first word, bitcode is a row of blocks, each of which states its length. The last ones hold its names.
void check_bitcode(std::string_view bitcode) {
  constexpr uint32_t block_of_names = 23;
  if (!is_bitcode(bitcode)) fail("it is no bitcode");
  ByteReader reader(bitcode.substr(sizeof(uint32_t)));
  bool has_names = false;
  while (!has_names) {
    has_names = (reader.take<uint32_t>() >> 2 & 0xff) == block_of_names;
    reader.take(uint64_t{reader.take<uint32_t>()} * sizeof(uint32_t));
  }
}

}  // namespace

bool is_name_of_code(std::string_view path) {
  const Strings names = split(path, "/");
  if (names.size() != 3 || !path.starts_with('/') || !matches_any({"*.so", "*.so.o"}, names[2])) return false;
  // A file that PoCL is still writing has another name than its kernel.
  const std::string_view kernel = std::string_view(names[2]).substr(0, names[2].find('.'));
  return !kernel.empty() && names[0].starts_with(kernel) && !contains(path, "..");
}

std::string shape_of_code(std::string_view path) { return name_of(folder_of(path)); }

void check_pocl_binary(std::string_view bytes) {
  if (!unknown_pocl_version(bytes).empty()) return;
  const PoclBinary binary(bytes);
  std::string_view path = "program.bc";
  try {
    if (binary.bitcode.data() != nullptr) check_bitcode(binary.bitcode);
    for (const PoclBinary::File& file : binary.files()) {
      path = file.path;
      if (is_name_of_code(path)) check_host_code(file.bytes);
    }
  } catch (const Error& error) {
    fail("PoCL's file {} is damaged: {}", printable(path), error.what());
  }
}

std::string unknown_pocl_version(std::string_view bytes) {
  constexpr size_t offset = 16;
  if (!is_pocl_binary(bytes) || bytes.size() < offset + sizeof(uint32_t)) return {};
  const auto version = value_at<uint32_t>(bytes, offset);
  if (version >= 9 && version <= 12) return {};  // those of PoCL 3.1 to 7.2
  return fmt::format("clkiln does not know version {} of PoCL's binaries, and cannot add launch code to them", version);
}

PoclBinary::PoclBinary(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.take_text(8) != "poclbin") fail("it is not a binary of PoCL's");
  reader.take<uint64_t>();  // the device
  reader.take<uint32_t>();  // the version
  if (const std::string trouble = unknown_pocl_version(bytes); !trouble.empty()) fail("{}", trouble);
  const auto count = reader.take<uint32_t>();
  const auto flags = reader.take<uint64_t>();
  const auto root_entries = reader.take<uint32_t>();
  folder = reader.take_text(41);
  if ((flags & has_global_variables) != 0) reader.take<uint64_t>();  // their size
  if (folder.empty() || contains(folder, ".")) fail("PoCL's binary names no folder");
  for (uint32_t i = 0; i < root_entries; ++i) {
    last_root_entry_ = bytes.size() - reader.rest().size();
    for (ByteReader list(reader.take(reader.take<uint64_t>())); !list.done();) {
      const std::string_view path = take_counted(list);
      const std::string_view content = take_counted(list);
      if (path == "/program.bc") bitcode = content;
    }
  }
  head_ = bytes.substr(0, bytes.size() - reader.rest().size());
  while (kernels.size() < count) {
    const auto sizes = value_at<KernelSizes>(reader.rest(), 0);
    const std::string_view body = slice(reader.take(sizes.whole), sizeof sizes, sizes.whole - sizeof sizes);
    Kernel& kernel = kernels.emplace_back(Kernel{slice(body, 0, body.size() - sizes.files)});
    kernel.name = slice(body, 2 * sizeof(uint32_t), value_at<uint32_t>(body, sizeof(uint32_t)));
    for (ByteReader list(body.substr(kernel.description.size())); !list.done();)
      kernel.files.push_back({take_counted(list), take_counted(list)});
  }
  tail_ = reader.rest();
}

bool PoclBinary::Kernel::has_code_for(std::string_view shape) const {
  return std::ranges::any_of(files, [&](const File& file) { return shape_of_code(file.path) == shape; });
}

std::vector<PoclBinary::File> PoclBinary::files() const {
  std::vector<File> all;
  for (const Kernel& kernel : kernels) std::ranges::copy(kernel.files, std::back_inserter(all));
  return all;
}

std::string pocl_binary_with_log(std::string_view bytes, const std::string& log) {
  // This is said of an option that PoCL drops. Its cache has the same folder for the build without that option.
  if (log.starts_with("This build option")) return {};
  try {
    return is_pocl_binary(bytes) ? PoclBinary(bytes).write({{"/build.log", log}}) : "";
  } catch (const Error&) {
    return {};  // its layout is unknown, so it is loaded as it is
  }
}

std::string PoclBinary::write(const std::vector<File>& more_root_files) const {
  constexpr size_t place_of_count = 20;
  std::string bytes(head_);
  bytes.replace(place_of_count, sizeof(uint32_t), bytes_of<uint32_t>(kernels.size()));
  // PoCL 3 insists on its own number of entries, so these join the last.
  for (const File& file : last_root_entry_ == 0 ? std::vector<File>() : more_root_files) {
    bytes += counted(file.path) + counted(file.bytes);
    bytes.replace(last_root_entry_, sizeof(uint64_t),
                  bytes_of<uint64_t>(bytes.size() - last_root_entry_ - sizeof(uint64_t)));
  }
  for (const Kernel& kernel : kernels) {
    std::string list;
    for (const File& file : kernel.files) list.append(counted(file.path)).append(counted(file.bytes));
    const KernelSizes sizes{sizeof(KernelSizes) + kernel.description.size() + list.size(), list.size()};
    bytes.append(bytes_of(sizes)).append(kernel.description).append(list);
  }
  return bytes.append(tail_);
}

}  // namespace clkiln
