// Typed arrays: NumPy's files of them, and how two of them differ.
#pragma once

#include <array>
#include <optional>

#include "runtime/model/launch_shape.h"

namespace clkiln {

struct ScalarType {
  /// In OpenCL C, and in NumPy.
  std::string_view name;
  std::string_view code;
  size_t size() const { return code[2] - '0'; }
  bool is_float() const { return code[1] == 'f'; }
  bool is_signed() const { return code[1] == 'i'; }
};

inline constexpr std::array<ScalarType, 11> scalar_types{{{"uchar", "|u1"},
                                                          {"char", "|i1"},
                                                          {"ushort", "<u2"},
                                                          {"short", "<i2"},
                                                          {"uint", "<u4"},
                                                          {"int", "<i4"},
                                                          {"ulong", "<u8"},
                                                          {"long", "<i8"},
                                                          {"float", "<f4"},
                                                          {"double", "<f8"},
                                                          {"half", "<f2"}}};

/// A scalar or a vector of OpenCL C. As it stands, it is for bytes of no known type.
struct ElementType {
  ScalarType scalar = scalar_types[0];
  size_t components = 1;

  /// For such names as `float4` and `unsigned int`. Nothing for any other.
  static std::optional<ElementType> named(std::string name);
  std::string name() const;
  /// A vector of three has room for four.
  size_t stored_components() const { return components == 3 ? 4 : components; }
  size_t size() const { return scalar.size() * stored_components(); }
};

/// Exact for all but the largest integers.
double number_at(std::string_view bytes, const ScalarType& type, size_t index);

struct TypedArray {
  ScalarType type = scalar_types[0];
  Sizes shape;
  std::string bytes;
};

/// Padded to `size`.
std::string npy_header(const ScalarType& type, const Sizes& shape, size_t size);
/// Throws Error, naming the file.
TypedArray read_npy(const std::string& path);

/// Numbers that meet any of these count as equal. Only the last is also for integers.
struct Tolerance {
  double ulp = 0;
  double relative = 0;
  double absolute = 0;
  CLKILN_FIELDS(ulp, relative, absolute)
};

struct ArrayDifference {
  uint64_t elements = 0;
  /// Beyond the tolerance.
  uint64_t differing = 0;
  /// Of those: its index, and its two values.
  uint64_t first = 0;
  std::string first_place;
  std::string expected;
  std::string found;
  /// Of all numbers, also within the tolerance. They are infinite where only one of two is finite.
  double largest_ulp = 0;
  double largest_relative = 0;
  double largest_absolute = 0;
  CLKILN_FIELDS(elements, differing, first, first_place, expected, found, largest_ulp, largest_relative,
                largest_absolute)
};

/// `found` has the size of `expected`. With `skips_padding`, each fourth element is the unused one of a vector of
/// three.
ArrayDifference difference_of(const TypedArray& expected, std::string_view found, const Tolerance& tolerance,
                              bool skips_padding = false);

}  // namespace clkiln
