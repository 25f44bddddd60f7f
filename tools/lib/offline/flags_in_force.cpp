#include "tools/lib/offline/flags_in_force.h"

#include <algorithm>
#include <set>

namespace clkiln {

Strings flags_in_force(std::string_view text) {
  // Each flag comes before those that it implies, but for the first two, which imply each other.
  struct Flag {
    const char* name;
    Names implies = {};
  };
  static constexpr std::initializer_list<Flag> known{
      {"relaxed-builtins", {"fast-relaxed-math"}},
      {"fast-relaxed-math", {"relaxed-builtins", "unsafe-math-optimizations", "finite-math-only"}},
      {"unsafe-math-optimizations", {"no-signed-zeros", "mad-enable", "denorms-are-zero"}},
      {"finite-math-only"},
      {"no-signed-zeros"},
      {"mad-enable"},
      {"denorms-are-zero"},
      {"fp32-correctly-rounded-divide-sqrt"},
      {"opt-disable"},
      {"match-sincospi"}};
  std::set<std::string, std::less<>> in_force;
  for (const Option& option : parse_options(text)) {
    if (matches_any({"-cl-*", "-ze-*"}, option.flag)) in_force.insert(option.flag.substr(4));
  }
  for (const Flag& flag : known) {
    if (in_force.contains(flag.name))
      std::ranges::copy(strings_of(flag.implies), std::inserter(in_force, in_force.end()));
  }
  Strings flags{fmt::format("std={}.{}", language_version(text) / 10, language_version(text) % 10)};
  for (const Flag& flag : known) {
    if (in_force.contains(flag.name)) flags.emplace_back(flag.name);
  }
  if (has_option(text, "-g")) flags.emplace_back("debug-info");
  if (allows_non_uniform(text)) flags.emplace_back("non-uniform-work-groups");
  return flags;
}

}  // namespace clkiln
