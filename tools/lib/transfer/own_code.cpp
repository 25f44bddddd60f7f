#include "tools/lib/transfer/own_code.h"

#include <set>

#include "runtime/cache/store/taking.h"
#include "runtime/drivers/binaries.h"
#include "tools/lib/upkeep/all_uses.h"

namespace clkiln {
namespace {

std::optional<Piece> first_whole_piece(const Strings& roots, const CacheKey& key) {
  for (const std::string& root : roots) {
    try {
      if (std::optional<Piece> piece = read_piece(CacheFolder(root), key)) return piece;
    } catch (const Error&) {
      continue;  // `verify` tells of it
    }
  }
  return std::nullopt;
}

std::optional<Entry> first_entry(const Strings& roots, const CacheKey& key) {
  for (const std::string& root : roots) {
    if (std::optional<Entry> entry = read_entry(CacheFolder(root), key)) return entry;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Piece> pieces_of(const Strings& roots, const Entry& entry, const std::vector<Use>& uses) {
  std::vector<Piece> pieces;
  std::set<std::string> names;
  for (const Use& use : uses) {
    for (const UsedPiece& used : use.pieces) {
      std::optional<Piece> piece = names.contains(used.name) ? std::nullopt : first_whole_piece(roots, used.key);
      if (!piece || piece->family != entry.family_of(piece->name)) continue;
      names.insert(piece->name);
      pieces.push_back(std::move(*piece));
    }
  }
  for (const Piece& piece : entry.pieces) {
    if (is_whole_file(piece.name, piece.bytes) && names.insert(piece.name).second) pieces.push_back(piece);
  }
  return pieces;
}

std::optional<Entry> code_of(const Strings& roots, const Use& use) {
  std::optional<Entry> entry = first_entry(roots, use.entry);
  if (!entry) return std::nullopt;
  if (const std::optional<StoredRecipe> stored = recipe_of(CacheFolder(roots.at(0)), use)) {
    give_own_inputs(*entry, stored->key_inputs);
    give_own_options(*entry, stored->recipe, row_of(stored->key_inputs));
  } else if (!is_as_made_by(*entry, use)) {
    fail("another build has made it, and its own recipe is gone");
  }
  entry->pieces = pieces_of(roots, *entry, {use});
  entry->is_guess = false;
  entry->ahead_of.clear();
  return entry;
}

Entry with_all_pieces(const Strings& roots, Entry entry) {
  std::vector<Use> uses;
  for (const std::string& root : roots) {
    for (const std::string& name : names_of_uses(CacheFolder(root), entry.key))
      uses.push_back(read_use(CacheFolder(root), name).value_or(Use()));
  }
  DriverFiles files;
  for (Piece& piece : pieces_of(roots, entry, uses)) {
    if (piece.name == machine_code_piece) entry.machine_code = piece.bytes;
    files.push_back({piece.name, std::move(piece.bytes)});
  }
  entry.binary = with_pieces(entry.binary, files);
  return entry;
}

}  // namespace clkiln
