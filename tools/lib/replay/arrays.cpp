#include "tools/lib/replay/arrays.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/support/byte_reader.h"
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

uint64_t bits_at(std::string_view bytes, size_t size, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + index * size, size);
  return bits;
}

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

/// How many steps lie between two floating-point numbers of this size, given by their bits.
double ulp_between(uint64_t one, uint64_t other, size_t size) {
  const uint64_t sign = uint64_t{1} << (8 * size - 1);
  const auto [low, high] = std::minmax({one & ~sign, other & ~sign});
  return static_cast<double>((one & sign) == (other & sign) ? high - low : high + low);
}

std::string number_text(std::string_view bytes, const ScalarType& type, size_t index) {
  const uint64_t bits = bits_at(bytes, type.size(), index);
  if (!type.is_float()) return type.is_signed() ? std::to_string(with_sign(bits, type.size())) : std::to_string(bits);
  const double number = number_at(bytes, type, index);
  return type.size() == 8 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

std::string place_of(uint64_t index, const Sizes& shape) {
  Sizes place(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) place[axis] = index % shape[axis];
  return fmt::format("[{}]", fmt::join(place, ", "));
}

/// Returns whether the two are within the tolerance.
bool add_error_of(double expected, double found, double ulp, const Tolerance& tolerance, ArrayDifference& difference) {
  if (expected == found || (std::isnan(expected) && std::isnan(found))) return true;
  const bool are_finite = std::isfinite(expected) && std::isfinite(found);
  const double absolute = are_finite ? std::abs(expected - found) : INFINITY;
  const double relative = are_finite ? absolute / std::abs(expected) : INFINITY;
  difference.largest_ulp = std::max<double>(difference.largest_ulp, are_finite ? ulp : INFINITY);
  difference.largest_absolute = std::max(difference.largest_absolute, absolute);
  difference.largest_relative = std::max(difference.largest_relative, relative);
  return are_finite && (ulp <= tolerance.ulp || relative <= tolerance.relative || absolute <= tolerance.absolute);
}

/// The same for two that differ, though they may be too large for their doubles to show it.
bool add_error_of_integer(double expected, double found, const Tolerance& tolerance, ArrayDifference& difference) {
  const double absolute = std::max(1.0, std::abs(expected - found));
  difference.largest_absolute = std::max(difference.largest_absolute, absolute);
  return absolute <= tolerance.absolute;
}

/// What stands between `opening` and `closing` after the key.
std::string_view header_field(std::string_view header, std::string_view key, char opening, char closing) {
  const size_t named = header.find(fmt::format("'{}':", key));
  const size_t start = named == std::string_view::npos ? named : header.find(opening, named + key.size() + 3);
  const size_t end = start == std::string_view::npos ? start : header.find(closing, start + 1);
  if (end == std::string_view::npos) fail("its header has no {}", key);
  return header.substr(start + 1, end - start - 1);
}

TypedArray parse_npy(std::string bytes) {
  ByteReader reader(bytes);
  if (reader.take(npy_magic.size()) != npy_magic) fail("it is no file of NumPy's");
  const bool is_version_1 = reader.take(2)[0] == 1;
  const std::string_view header = reader.take(is_version_1 ? reader.take<uint16_t>() : reader.take<uint32_t>());
  const auto* type = std::ranges::find(scalar_types, header_field(header, "descr", '\'', '\''), &ScalarType::code);
  if (type == scalar_types.end() || !contains(header, "'fortran_order': False"))
    fail("it must hold little-endian numbers in C's order");
  TypedArray array{*type};
  auto size = static_cast<double>(type->size());
  for (const std::string& length : split(header_field(header, "shape", '(', ')'), ", ")) {
    array.shape.push_back(std::strtoull(length.c_str(), nullptr, 10));
    size *= static_cast<double>(array.shape.back());
  }
  if (size != static_cast<double>(reader.rest().size()))
    fail("it has {} bytes of data, but its header says {}", reader.rest().size(), size);
  bytes.erase(0, bytes.size() - reader.rest().size());
  array.bytes = std::move(bytes);
  return array;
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

double number_at(std::string_view bytes, const ScalarType& type, size_t index) {
  const uint64_t bits = bits_at(bytes, type.size(), index);
  if (!type.is_float())
    return type.is_signed() ? static_cast<double>(with_sign(bits, type.size())) : static_cast<double>(bits);
  if (type.size() == 2) return value_of_half(bits);
  return type.size() == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::string npy_header(const ScalarType& type, const Sizes& shape, size_t size) {
  const std::string start = fmt::format("{}{}", npy_magic, std::string_view("\1\0", 2));
  const size_t length = size - start.size() - sizeof(uint16_t);
  const std::string fields =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}", type.code, fmt::join(shape, ", "));
  return fmt::format("{}{}{:<{}}\n", start, bytes_of(static_cast<uint16_t>(length)), fields, length - 1);
}

TypedArray read_npy(const std::string& path) {
  std::string bytes = File::must_open(path).read_all(UINT64_MAX);
  try {
    return parse_npy(std::move(bytes));
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

ArrayDifference difference_of(const TypedArray& expected, std::string_view found, const Tolerance& tolerance,
                              bool skips_padding) {
  const ScalarType& type = expected.type;
  const size_t size = type.size();
  const size_t count = expected.bytes.size() / size;
  ArrayDifference difference{.elements = skips_padding ? count / 4 * 3 : count};
  if (expected.bytes == found) return difference;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t ours = bits_at(expected.bytes, size, i);
    const uint64_t theirs = bits_at(found, size, i);
    if (ours == theirs || (skips_padding && i % 4 == 3)) continue;
    const double captured = number_at(expected.bytes, type, i);
    const double now = number_at(found, type, i);
    const bool is_tolerable = type.is_float()
                                  ? add_error_of(captured, now, ulp_between(ours, theirs, size), tolerance, difference)
                                  : add_error_of_integer(captured, now, tolerance, difference);
    if (is_tolerable) continue;
    if (difference.differing++ > 0) continue;
    difference.first = i;
    difference.first_place = place_of(i, expected.shape);
    difference.expected = number_text(expected.bytes, type, i);
    difference.found = number_text(found, type, i);
  }
  return difference;
}

}  // namespace clkiln
