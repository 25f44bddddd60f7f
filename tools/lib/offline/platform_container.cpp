#include "tools/lib/offline/platform_container.h"

#include "runtime/support/byte_reader.h"

namespace clkiln {
namespace {

constexpr size_t text_field = 64;

std::string fixed_text(const std::string& text) {
  std::string field = text.substr(0, text_field - 1);
  field.resize(text_field);
  return field;
}

}  // namespace

std::string write_platform_container(const PlatformContainer& container) {
  std::string bytes("QOCLPB\0", 7);
  for (const std::string& text : {container.profile, container.version, container.name, container.vendor})
    bytes += fixed_text(text);
  bytes += bytes_of<uint32_t>(container.devices.size());
  for (const auto& device : container.devices) {
    bytes += fixed_text(device.name) + fixed_text(device.vendor) + bytes_of<uint64_t>(device.address_bits) +
             bytes_of<uint64_t>(device.binary.size()) + device.binary;
  }
  return bytes;
}

PlatformContainer read_platform_container(std::string_view bytes) {
  if (!is_platform_container(bytes)) fail("it is not a QOCLPB container");
  ByteReader reader(bytes.substr(7));
  const auto text = [&] { return reader.take_text(text_field); };
  PlatformContainer container{text(), text(), text(), text(), {}};
  for (auto left = reader.take<uint32_t>(); left > 0; --left) {
    container.devices.push_back({text(), text(), static_cast<uint32_t>(reader.take<uint64_t>()),
                                 std::string(reader.take(reader.take<uint64_t>()))});
  }
  return container;
}

}  // namespace clkiln
