// Reading binary formats that come from outside. Every access is checked.
#pragma once

#include <cstring>

#include "runtime/support/text.h"

namespace clkiln {

inline std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) fail("it is cut short");
  return bytes.substr(offset, size);
}

template <typename T>
T value_at(std::string_view bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof(T)).data(), sizeof(T));
  return value;
}

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

/// Takes one field after another.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(uint64_t size) {
    const std::string_view taken = slice(rest_, 0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename T>
  T take() {
    return value_at<T>(take(sizeof(T)), 0);
  }
  /// A NUL-padded string.
  std::string take_text(uint64_t size) { return std::string(before_nul(take(size))); }
  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace clkiln
