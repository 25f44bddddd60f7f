// Finds the pointers among the bytes of a structure or a buffer, by their values alone.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "runtime/support/byte_reader.h"

namespace clkiln {

class AddressRanges {
 public:
  void add(uint64_t start, uint64_t size) { sizes_[start] = size; }
  void remove(uint64_t start) { sizes_.erase(start); }

  /// Of the range that holds `address`, or that ends there.
  std::optional<uint64_t> start_for(uint64_t address) const {
    const auto next = sizes_.upper_bound(address);
    if (next == sizes_.begin()) return std::nullopt;
    const auto [start, size] = *std::prev(next);
    return address - start <= size ? std::optional(start) : std::nullopt;
  }

  /// Calls `visit` with the place of each aligned word that points into a range, and with the start of that range.
  void find_pointers(std::string_view bytes, const std::function<void(size_t at, uint64_t start)>& visit) const {
    if (sizes_.empty()) return;
    const uint64_t lowest = sizes_.begin()->first;
    const uint64_t highest = sizes_.rbegin()->first + sizes_.rbegin()->second;
    for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
      const auto word = value_at<uint64_t>(bytes, at);
      if (word < lowest || word > highest) continue;
      if (const auto start = start_for(word)) visit(at, *start);
    }
  }

 private:
  std::map<uint64_t, uint64_t> sizes_;
};

}  // namespace clkiln
