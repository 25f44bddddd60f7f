// A use says that one application has built the code of one entry. It holds all that is that application's own: its
// name, its permission, the pieces that it needed and, in a file of the same name, its recipe.
#pragma once

#include "runtime/cache/key/key_inputs.h"
#include "runtime/cache/store/pieces.h"

namespace clkiln {

/// Whether a build may be uploaded. It may not if its application had remote=off.
enum class Sharing : uint8_t { allowed, refused };

/// What it takes to build an entry again without its application. It outlives the entry.
struct StoredRecipe {
  static constexpr std::string_view kind = "RECI";

  Recipe recipe;
  KeyInputs key_inputs;
  Owner owner;
  Time created_at{};
  /// For the uses that `warm` makes of it.
  Sharing sharing = Sharing::allowed;
  /// Zero if it is not known. In a bundle it includes the time for the pieces.
  Duration build_time{};
  CLKILN_FIELDS(recipe, key_inputs, owner.application, created_at, sharing, build_time, owner.program)
};

/// One of these is appended to the file of a use for each piece.
struct UsedPiece {
  static constexpr std::string_view kind = "USED";

  CacheKey key;
  std::string name;
  Duration time{};
  CLKILN_FIELDS(key, name, time)

  static UsedPiece of(const Piece& piece) { return {piece.key(), piece.name, piece.time}; }
};

struct Use {
  static constexpr std::string_view kind = "USE ";

  CacheKey entry;
  /// That of the application's latest build. After a harmless edit it is not the entry's.
  CacheKey key;
  Owner owner;
  Sharing sharing = Sharing::allowed;
  /// Those of that build, and of a link's inputs.
  std::string options;
  CLKILN_FIELDS(entry, key, owner.application, owner.program, sharing, options)

  std::vector<UsedPiece> pieces;
  /// Not stored: the name of its file, and of its recipe's.
  CacheKey name;

  Duration time_of_pieces() const;
};

/// The name of a use starts as the key of its entry does, with this.
inline std::string stem_of(std::string_view key_or_name) { return std::string(key_or_name.substr(0, 48)); }
CacheKey name_of_use(const CacheKey& entry, const Owner& owner);

std::string seal_use(const Use& use);
/// Throws Error unless `bytes` are the use of this name.
Use open_use(std::string_view bytes, const CacheKey& name);
/// Nothing if it is missing or damaged.
std::optional<Use> read_use(const CacheFolder& cache, const CacheKey& name);
void write_use(const CacheFolder& cache, const Use& use);
/// Those of all applications.
Strings names_of_uses(const CacheFolder& cache, const CacheKey& entry);
/// One of them, from the first of these caches that has any. `other_than` names one in the very first to leave out.
std::optional<Use> any_use_of(const Strings& roots, const CacheKey& entry, const CacheKey& other_than = {});

/// Also keeps the headers that it has read.
void write_recipe(const CacheFolder& cache, const CacheKey& name, const StoredRecipe& stored);
/// Its recorded time, or without one a guess from its size.
Duration expected_time(const StoredRecipe& stored);

}  // namespace clkiln
