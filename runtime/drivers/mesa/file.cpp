#include "runtime/drivers/mesa/file.h"

#include <zlib.h>

#include "runtime/support/byte_reader.h"

namespace clkiln {

bool is_name_of_mesa_file(std::string_view name) {
  constexpr const char* digits = "0123456789abcdef";
  return name.size() > 32 && name[2] == '/' && name.find_first_not_of(digits) == 2 &&
         name.find_first_not_of(digits, 3) == std::string_view::npos;
}

void check_mesa_file(std::string_view bytes) {
  ByteReader reader(bytes);
  const auto skip_text = [&] { reader.take(before_nul(reader.rest()).size() + 1); };
  reader.take<uint8_t>();   // the version of the layout
  skip_text();              // the build of the driver
  skip_text();              // the GPU
  reader.take<uint8_t>();   // the size of a pointer
  reader.take<uint64_t>();  // the driver's flags
  reader.take((reader.rest().size() - bytes.size()) % sizeof(uint32_t));
  if (reader.take<uint32_t>() != 0) fail("it is no file of an OpenCL program's");
  const auto stated = reader.take<uint32_t>();
  reader.take<uint32_t>();  // the size unpacked
  const std::string_view content = reader.rest();
  // Mesa leaves out the last step of the usual CRC-32.
  const auto found = static_cast<uint32_t>(~crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()));
  if (content.empty() || found != stated) fail("its checksum is wrong");
}

}  // namespace clkiln
