#include "tools/lib/replay/arrays.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/support/byte_reader.h"

namespace clkiln {
namespace {

int64_t with_sign(uint64_t bits, size_t size) {
  const size_t unused = 64 - 8 * size;
  return static_cast<int64_t>(bits << unused) >> unused;
}

double value_of_half(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  const double size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                                     : std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace

std::optional<ElementType> ElementType::named(std::string name) {
  name = replace_all(replace_all(name, "unsigned ", "u"), "signed ", "");
  const size_t end = std::min(name.find_first_of("0123456789"), name.size());
  const auto* scalar = std::ranges::find(scalar_types, std::string_view(name).substr(0, end), &ScalarType::name);
  if (scalar == scalar_types.end() || !matches_any({"", "2", "3", "4", "8", "16"}, name.substr(end)))
    return std::nullopt;
  return ElementType{*scalar, end == name.size() ? 1 : std::stoul(name.substr(end))};
}

std::string ElementType::name() const {
  return fmt::format("{}{}", scalar.name, components > 1 ? std::to_string(components) : "");
}

uint64_t bits_at(std::string_view bytes, size_t size, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + index * size, size);
  return bits;
}

double number_at(std::string_view bytes, const ScalarType& type, size_t index) {
  const uint64_t bits = bits_at(bytes, type.size(), index);
  if (!type.is_float())
    return type.is_signed() ? static_cast<double>(with_sign(bits, type.size())) : static_cast<double>(bits);
  if (type.size() == 2) return value_of_half(bits);
  return type.size() == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::string number_text(std::string_view bytes, const ScalarType& type, size_t index) {
  const uint64_t bits = bits_at(bytes, type.size(), index);
  if (!type.is_float()) return type.is_signed() ? std::to_string(with_sign(bits, type.size())) : std::to_string(bits);
  const double number = number_at(bytes, type, index);
  if (std::isnan(number)) return fmt::format("nan({:#x})", bits);
  return type.size() == 8 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

std::string bytes_of_number(double number, const ScalarType& type) {
  if (type.name == "float") return bytes_of(static_cast<float>(number));
  if (type.name == "double") return bytes_of(number);
  std::string bytes = bytes_of(std::abs(number) < 0x1p53 ? static_cast<int64_t>(number) : 0).substr(0, type.size());
  if (type.is_float() || number_at(bytes, type, 0) != number) fail("{} is no {}", number, type.name);
  return bytes;
}

}  // namespace clkiln
