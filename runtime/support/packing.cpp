#include "runtime/support/packing.h"

namespace clkiln {

void Packer::put_number(uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

void Packer::put_text(std::string_view text) {
  put_number(text.size());
  bytes += text;
}

Unpacker::Unpacker(std::string_view bytes, int depth) : rest_(bytes), depth_(depth) {
  if (depth > 128) fail("records are nested too deeply");
}

uint64_t Unpacker::get_number() {
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  fail("a number is cut short");
}

std::string_view Unpacker::get_text() {
  const uint64_t size = get_number();
  if (size > rest_.size()) fail("a field is cut short");
  const std::string_view text = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return text;
}

}  // namespace clkiln
