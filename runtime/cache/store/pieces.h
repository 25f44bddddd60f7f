// A piece is what a back end has made after the build: one kernel's code for one shape of launch, a cubin, or one of
// Mesa's files. It is named by the inputs of that work, and never changes.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/support/packing.h"

namespace clkiln {

struct Piece {
  static constexpr std::string_view kind = "PIEC";

  /// See Entry::family.
  CacheKey family;
  /// What the driver calls it.
  std::string name;
  std::string bytes;
  /// About how long the driver took for it, unless that is part of an entry's build time.
  Duration time{};
  CLKILN_FIELDS(family, name, bytes, time)

  CacheKey key() const;
};

/// Throws Error, saying what is wrong, unless `sealed` is the piece for `key`, and the driver's file in it is whole.
Piece open_piece(std::string_view sealed, const CacheKey& key);
/// Nothing if there is no such piece. Throws SystemError if it cannot be read, and Error if it is damaged.
std::optional<Piece> read_piece(const CacheFolder& cache, const CacheKey& key);
void write_piece(const CacheFolder& cache, const Piece& piece);

}  // namespace clkiln
