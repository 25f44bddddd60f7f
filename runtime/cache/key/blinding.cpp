#include "runtime/cache/key/blinding.h"

#include <algorithm>
#include <map>

#include "runtime/support/hash.h"

namespace clkiln {
namespace {

/// Takes the place of what a fact shows.
constexpr std::string_view mark_of_blinded = "(a hash)";

Fact blinded_fact(const Fact& fact, const std::string& source_digest) {
  const auto hash = [&](const std::string& text) { return digest(source_digest + text).substr(0, 16); };
  return {fact.about, hash(fact.name), hash(fact.name + '\0' + fact.value), std::string(mark_of_blinded)};
}

}  // namespace

bool may_be_told(const Fact& fact) {
  using enum Fact::About;
  return std::ranges::count(std::array{step, option, driver, device, rules}, fact.about) > 0;
}

KeyInputs blinded(KeyInputs key_inputs) {
  const std::string source_digest = key_inputs.digest(Fact::About::source);
  for (Fact& fact : key_inputs.facts) {
    if (!may_be_told(fact)) fact = blinded_fact(fact, source_digest);
  }
  return key_inputs;
}

KeyInputs unblinded(KeyInputs theirs, const KeyInputs& ours) {
  if (std::ranges::count(theirs.facts, mark_of_blinded, &Fact::shown) == 0) return theirs;
  const std::string source_digest = ours.digest(Fact::About::source);
  std::map<std::pair<Fact::About, std::string>, const Fact*> by_hash;
  for (const Fact& fact : ours.facts) {
    const Fact hashes = blinded_fact(fact, source_digest);
    by_hash[{fact.about, hashes.name}] = &fact;
    by_hash[{fact.about, hashes.value}] = &fact;
  }
  for (Fact& fact : theirs.facts) {
    if (fact.shown != mark_of_blinded) continue;
    if (const auto same = by_hash.find({fact.about, fact.value}); same != by_hash.end())
      fact = *same->second;
    else if (const auto changed = by_hash.find({fact.about, fact.name}); changed != by_hash.end())
      fact = {fact.about, changed->second->name, "something else", changed->second->shown};
    else
      fact = {fact.about, "one of its inputs", "", "one of its inputs"};
  }
  return theirs;
}

}  // namespace clkiln
