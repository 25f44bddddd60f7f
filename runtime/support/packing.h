// The encoding of everything that we store or send (docs/formats.md). A record lists its members with CLKILN_FIELDS.
// Members are only ever appended: a reader gives missing ones their defaults and skips those that it does not know.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <type_traits>
#include <variant>

#include "runtime/support/shared_strings.h"

#define CLKILN_FIELDS(...)            \
  template <typename Visitor>         \
  void fields(Visitor& visit) {       \
    visit(__VA_ARGS__);               \
  }                                   \
  template <typename Visitor>         \
  void fields(Visitor& visit) const { \
    visit(__VA_ARGS__);               \
  }

namespace clkiln {

/// The bytes are not damaged, but a later release wrote them.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

template <typename T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

class Packer {
 public:
  template <typename... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  std::string bytes;

 private:
  void put_number(uint64_t number);
  void put_text(std::string_view text);

  template <typename T>
  void put(const T& value) {
    if constexpr (Scalar<T>) {
      put_number(static_cast<uint64_t>(value));
    } else if constexpr (std::is_same_v<T, double>) {
      put_number(std::bit_cast<uint64_t>(value));
    } else if constexpr (std::is_same_v<T, Duration>) {
      put(value.count());
    } else if constexpr (std::is_same_v<T, Time>) {
      put(value.time_since_epoch());
    } else if constexpr (requires { value.index(); }) {
      put(value.index());
      std::visit([this](const auto& alternative) { this->put(alternative); }, value);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      put_text(value);
    } else {
      Packer inner;
      if constexpr (requires { value.fields(inner); }) {
        value.fields(inner);
      } else {
        for (const auto& element : value) inner(element);
      }
      put_text(inner.bytes);
    }
  }
};

/// Throws Error on bytes that no Packer wrote.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes, int depth = 0);
  template <typename... T>
  void operator()(T&... values) {
    (get(values), ...);
  }

 private:
  uint64_t get_number();
  std::string_view get_text();

  template <typename T>
  T take() {
    T value{};
    get(value);
    return value;
  }

  template <typename... T>
  void get(std::variant<T...>& value) {
    const auto wanted = take<size_t>();
    if (wanted >= sizeof...(T)) throw NewerFormat("it needs a newer clkiln");
    const std::array<std::function<void()>, sizeof...(T)> readers{[&] { value = take<T>(); }...};
    readers[wanted]();
  }

  template <typename T>
  void get(T& value) {
    if (rest_.empty()) return;
    if constexpr (Scalar<T>) {
      value = static_cast<T>(get_number());
    } else if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(get_number());
    } else if constexpr (std::is_same_v<T, Duration> || std::is_same_v<T, Time>) {
      value = T(Duration(take<Duration::rep>()));
    } else if constexpr (std::is_same_v<T, SharedStrings>) {
      value = take<Strings>();
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = get_text();
    } else {
      Unpacker inner(get_text(), depth_ + 1);
      if constexpr (requires { value.fields(inner); }) {
        value.fields(inner);
      } else {
        value.clear();
        while (!inner.rest_.empty()) inner(value.emplace_back());
      }
    }
  }

  std::string_view rest_;
  int depth_;
};

template <typename Record>
std::string pack(const Record& record) {
  Packer packer;
  record.fields(packer);
  return std::move(packer.bytes);
}

template <typename Record>
Record unpack(std::string_view bytes) {
  Record record;
  Unpacker unpacker(bytes);
  record.fields(unpacker);
  return record;
}

}  // namespace clkiln
