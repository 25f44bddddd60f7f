#include "runtime/model/pocl_binary.h"

#include "runtime/model/byte_reader.h"

namespace clkiln {
namespace {

struct KernelSizes {
  uint64_t whole;
  uint64_t files;  ///< they come last
};

std::string_view take_counted(ByteReader& reader) { return reader.take(reader.take<uint32_t>()); }
std::string counted(const std::string& bytes) { return bytes_of<uint32_t>(bytes.size()) + bytes; }

}  // namespace

PoclBinary::PoclBinary(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.take_text(8) != "poclbin") fail("it is not a binary of PoCL's");
  reader.take<uint64_t>();  // the device
  // Those of PoCL 3.1 to 7.1.
  if (const auto version = reader.take<uint32_t>(); version < 9 || version > 11)
    fail("PoCL's binary is of version {}", version);
  const auto count = reader.take<uint32_t>();
  reader.take<uint64_t>();  // flags
  const auto root_entries = reader.take<uint32_t>();
  folder = reader.take_text(41);
  if (folder.empty() || contains(folder, ".")) fail("PoCL's binary names no folder");
  for (uint32_t i = 0; i < root_entries; ++i) reader.take(reader.take<uint64_t>());
  head_ = bytes.substr(0, bytes.size() - reader.rest().size());
  while (kernels.size() < count) {
    const auto sizes = value_at<KernelSizes>(reader.rest(), 0);
    Kernel& kernel = kernels.emplace_back(Kernel{reader.take(sizes.whole)});
    const std::string_view body = slice(kernel.record, sizeof sizes, sizes.whole - sizeof sizes);
    for (ByteReader files(slice(body, body.size() - sizes.files, sizes.files)); !files.done(); take_counted(files))
      kernel.paths.push_back(take_counted(files));
  }
  tail_ = reader.rest();
}

std::string PoclBinary::write() const {
  std::string bytes(head_);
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
