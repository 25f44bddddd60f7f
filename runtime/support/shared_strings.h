#pragma once

#include <memory>

#include "runtime/support/text.h"

namespace clkiln {

/// A list of strings that never changes, so that its copies share it. Sources can be very large.
class SharedStrings {
 public:
  SharedStrings() = default;
  SharedStrings(Strings strings) : strings_(std::make_shared<const Strings>(std::move(strings))) {}
  SharedStrings(std::initializer_list<std::string> strings) : SharedStrings(Strings(strings)) {}

  const Strings& all() const { return strings_ ? *strings_ : none; }
  Strings::const_iterator begin() const { return all().begin(); }
  Strings::const_iterator end() const { return all().end(); }
  size_t size() const { return all().size(); }
  const std::string& operator[](size_t index) const { return all().at(index); }
  bool operator==(const SharedStrings& other) const { return strings_ == other.strings_ || all() == other.all(); }

 private:
  static constinit inline const Strings none{};
  std::shared_ptr<const Strings> strings_;
};

}  // namespace clkiln
