// The code of one use, with nothing in it of the build that it was taken from.
#pragma once

#include "runtime/cache/store/entry.h"
#include "runtime/cache/store/uses.h"

namespace clkiln {

/// The entry as the build of `use` would have made it. It carries the whole ones of that use's pieces. `roots` start
/// with the cache that holds the use. Nothing if the entry is gone. Throws Error if that is damaged, or cannot be made
/// the use's own.
std::optional<Entry> code_of(const Strings& roots, const Use& use);
/// Those that `entry` carries and those of `uses`, each once, unless they are damaged or gone.
std::vector<Piece> pieces_of(const Strings& roots, const Entry& entry, const std::vector<Use>& uses);
/// `entry` with the pieces of all its uses, as binary and machine code, to be looked into.
Entry with_all_pieces(const Strings& roots, Entry entry);

}  // namespace clkiln
