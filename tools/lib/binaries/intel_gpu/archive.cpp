#include "tools/lib/binaries/intel_gpu/archive.h"

#include <ar.h>

#include "runtime/support/byte_reader.h"
#include "tools/lib/binaries/intel_gpu/targets.h"

namespace clkiln::intel {

std::string member_name(const Target& target) {
  // Under a product's name it also serves that product's other chips, where the driver finds them compatible.
  const std::string product = product_name(target.fact("ProductFamily"));
  const uint64_t ip_version = target.fact("RenderBlockID");
  return "64." + (target.name == product || ip_version == 0 ? product : ip_version_text(ip_version));
}

std::string write_archive(const BinaryParts& members) {
  std::string bytes = ARMAG;
  const auto add = [&](const std::string& name, const std::string& content) {
    bytes += fmt::format("{:16}{:<12}{:<6}{:<6}{:<8}{:<10}{}", name + "/", 0, 0, 0, 644, content.size(), ARFMAG);
    bytes += content + std::string(content.size() % 2, '\n');
  };
  for (const auto& [name, content] : members) {
    if ((bytes.size() + sizeof(ar_hdr)) % 8 != 0) add("pad", std::string(8 - bytes.size() % 8, ' '));
    add(name, content);
  }
  return bytes;
}

BinaryParts read_archive(std::string_view bytes) {
  BinaryParts members;
  ByteReader reader(bytes);
  for (reader.take(SARMAG); !reader.done();) {
    const auto header = reader.take<ar_hdr>();
    if (std::string_view(header.ar_fmag, sizeof header.ar_fmag) != ARFMAG) fail("the archive is damaged");
    const uint64_t size = std::strtoull(std::string(header.ar_size, sizeof header.ar_size).c_str(), nullptr, 10);
    const std::string_view content = reader.take(size);
    if (!reader.done()) reader.take(size % 2);
    const std::string_view name(header.ar_name, sizeof header.ar_name);
    if (matches_any({"32.*", "64.*"}, name)) members.emplace_back(trim(name.substr(3, name.find('/') - 3)), content);
  }
  if (members.empty()) fail("the archive holds no binary for an Intel GPU");
  return members;
}

}  // namespace clkiln::intel
