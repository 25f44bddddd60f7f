#include "runtime/drivers/pocl/binary.h"

#include <algorithm>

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
std::string counted(const std::string& bytes) { return bytes_of<uint32_t>(bytes.size()) + bytes; }

}  // namespace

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
      if (const std::string_view content = take_counted(list); path == "/program.bc") bitcode = content;
    }
  }
  head_ = bytes.substr(0, bytes.size() - reader.rest().size());
  while (kernels.size() < count) {
    const auto sizes = value_at<KernelSizes>(reader.rest(), 0);
    Kernel& kernel = kernels.emplace_back(Kernel{reader.take(sizes.whole)});
    const std::string_view body = slice(kernel.record, sizeof sizes, sizes.whole - sizeof sizes);
    kernel.name = slice(body, 2 * sizeof(uint32_t), value_at<uint32_t>(body, sizeof(uint32_t)));
    for (ByteReader list(slice(body, body.size() - sizes.files, sizes.files)); !list.done();) {
      kernel.paths.push_back(take_counted(list));
      files.emplace_back(kernel.paths.back(), take_counted(list));
    }
  }
  tail_ = reader.rest();
}

BinaryParts pocl_binary_parts(std::string_view bytes) {
  if (!unknown_pocl_version(bytes).empty()) return {{"whole", std::string(bytes)}};
  BinaryParts parts;
  const PoclBinary binary(bytes);
  for (const auto& [path, content] : binary.files) parts.emplace_back(path, content);
  return parts;
}

Codes pocl_binary_code(std::string_view bytes) {
  if (!is_pocl_binary(bytes) || !unknown_pocl_version(bytes).empty()) return {};
  Codes codes;
  const PoclBinary binary(bytes);
  for (const PoclBinary::Kernel& kernel : binary.kernels) {
    for (const auto& [path, content] : binary.files) {
      const Strings names = std::ranges::count(kernel.paths, path) > 0 ? split(path, "/") : Strings();
      if (names.size() != 3 || !path.ends_with(".so") || !is_elf(content)) continue;
      const std::string shape = names[1].starts_with("0-0-0") ? "any launch" : "launches of the shape " + names[1];
      codes.push_back({Code::Form::host, std::string(content), std::string(kernel.name), shape});
    }
  }
  return codes;
}

std::string pocl_binary_with_log(std::string_view bytes, const std::string& log) {
  // This is said of an option that PoCL drops. Its cache has the same folder for the build without that option.
  if (log.starts_with("This build option")) return {};
  try {
    return is_pocl_binary(bytes) ? PoclBinary(bytes).write({{"/build.log", log}}) : "";
  } catch (const Error&) {
    return {};
  }
}

std::string PoclBinary::write(const std::vector<CodeFile>& root_files) const {
  std::string bytes(head_);
  // PoCL 3 insists on its own number of entries, so these join the last.
  for (const CodeFile& file : last_root_entry_ == 0 ? std::vector<CodeFile>() : root_files) {
    bytes += counted(file.path) + counted(file.bytes);
    bytes.replace(last_root_entry_, sizeof(uint64_t),
                  bytes_of<uint64_t>(bytes.size() - last_root_entry_ - sizeof(uint64_t)));
  }
  for (const Kernel& kernel : kernels) {
    std::string more;
    for (const CodeFile& file : kernel.added) more += counted(file.path) + counted(file.bytes);
    const auto sizes = value_at<KernelSizes>(kernel.record, 0);
    bytes.append(bytes_of(KernelSizes{sizes.whole + more.size(), sizes.files + more.size()}))
        .append(kernel.record.substr(sizeof sizes))
        .append(more);
  }
  return bytes.append(tail_);
}

}  // namespace clkiln
