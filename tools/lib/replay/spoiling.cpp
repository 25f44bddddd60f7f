#include "tools/lib/replay/spoiling.h"

#include <cstring>

namespace clkiln {
namespace {

/// A real number gets a far exponent, beyond any tolerance. An integer moves by less than 100, since it may be an index
/// or a count that the kernel reads.
std::string with_other_values(std::string bytes, const ScalarType& type) {
  for (size_t at = type.is_float() ? type.size() - 1 : 0; at < bytes.size(); at += type.size()) bytes[at] ^= 0x55;
  return bytes;
}

}  // namespace

std::optional<std::string> spoiled_input(const TypedArray& before, const std::string& usual,
                                         const std::function<SpoiledRun(const std::string&)>& launch) {
  const size_t size = before.type.size();
  std::string input = with_other_values(usual, before.type);
  for (int round = 0; round < 4 && input != before.bytes; ++round) {
    const SpoiledRun run = launch(input);
    if (run.is_as_usual) return input;
    // First the elements get their values back that were not written, and then those that came out wrong.
    for (size_t i = 0; i < input.size() / size; ++i) {
      const uint64_t found = bits_at(run.content, size, i);
      const bool is_needed = round == 0 ? found == bits_at(input, size, i) : found != bits_at(usual, size, i);
      if (is_needed) std::memcpy(&input[i * size], &before.bytes[i * size], size);
    }
  }
  return std::nullopt;
}

}  // namespace clkiln
