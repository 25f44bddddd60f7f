// An entry that leaves the machine must not tell its source, but its log may quote lines of that, and a hit must give
// the same log. So the log is encrypted with a secret that follows from the key's inputs, and those are left out.
// Whoever can work out the key has the source already, and can read the log.
#pragma once

#include "runtime/cache/store/entry.h"

namespace clkiln {

Entry with_source_withheld(Entry entry);
/// Gives it its answers back. Throws Error unless `key_inputs` are those of the entry.
void restore_withheld(Entry& entry, const KeyInputs& key_inputs);

/// Gives `entry` the binary that was made from `recipe`, and notes whether that holds the text of a source or header.
void set_binary(Entry& entry, std::string binary, const Recipe& recipe);

}  // namespace clkiln
