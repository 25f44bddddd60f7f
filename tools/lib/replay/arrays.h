// Typed arrays, and the numbers in them.
#pragma once

#include <array>
#include <optional>

#include "instruments/timing/launch_shape.h"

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

uint64_t bits_at(std::string_view bytes, size_t size, size_t index);
/// Exact for all but the largest integers.
double number_at(std::string_view bytes, const ScalarType& type, size_t index);
std::string number_text(std::string_view bytes, const ScalarType& type, size_t index);
/// Throws Error if the type cannot hold it.
std::string bytes_of_number(double number, const ScalarType& type);

struct TypedArray {
  ScalarType type = scalar_types[0];
  Sizes shape;
  std::string bytes;
};

}  // namespace clkiln
