// Another machine can explain its miss only if it learns how our key's inputs differ from its own. It must not learn
// what they are, so it gets hashes, which it can compare with its own only if it has the same source.
#pragma once

#include "runtime/cache/key/key_inputs.h"

namespace clkiln {

/// Whether a copy of an entry for other machines may hold `fact` as it is.
bool may_be_told(const Fact& fact);
/// With hashes in the place of all other facts.
KeyInputs blinded(KeyInputs key_inputs);
/// Undoes that as far as the facts are among `ours`. The others get words that say so.
KeyInputs unblinded(KeyInputs theirs, const KeyInputs& ours);

}  // namespace clkiln
