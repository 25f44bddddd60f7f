#include "runtime/cache/store/uses.h"

#include <set>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {

Duration Use::time_of_pieces() const {
  Duration time{};
  for (const UsedPiece& piece : pieces) time += piece.time;
  return time;
}

CacheKey name_of_use(const CacheKey& entry, const Owner& owner) {
  const std::string stem = stem_of(entry);
  return stem + digest(owner.application + '\0' + owner.program).substr(stem.size());
}

std::string seal_use(const Use& use) {
  std::string bytes = seal(use);
  for (const UsedPiece& piece : use.pieces) bytes += seal(piece);
  return bytes;
}

Use open_use(std::string_view bytes, const CacheKey& name) {
  auto use = unseal<Use>(bytes.substr(0, sealed_size(bytes)));
  use.name = name_of_use(use.entry, use.owner);
  if (use.name != name || !is_key(use.entry) || !is_key(use.key)) fail("it belongs to another key");
  std::set<CacheKey> seen;  // two processes may have appended the same
  for (const std::string& payload : unseal_all(UsedPiece::kind, bytes)) {
    auto piece = unpack<UsedPiece>(payload);
    if (is_key(piece.key) && seen.insert(piece.key).second) use.pieces.push_back(std::move(piece));
  }
  return use;
}

std::optional<Use> read_use(const CacheFolder& cache, const CacheKey& name) {
  try {
    if (const auto bytes = read_file_if_present(cache.path(Part::uses, name))) return open_use(*bytes, name);
  } catch (const Error&) {
    return std::nullopt;  // its application's next build writes it again
  }
  return std::nullopt;
}

void write_use(const CacheFolder& cache, const Use& use) { cache.write(Part::uses, use.name, seal_use(use)); }

Strings names_of_uses(const CacheFolder& cache, const CacheKey& entry) {
  Strings names = list_folder(folder_of(cache.path(Part::uses, entry)));
  std::erase_if(names, [stem = stem_of(entry)](const std::string& name) { return !name.starts_with(stem); });
  return names;
}

std::optional<Use> any_use_of(const Strings& roots, const CacheKey& entry, const CacheKey& other_than) {
  for (const std::string& root : roots) {
    const CacheFolder cache(root);
    for (const std::string& name : names_of_uses(cache, entry)) {
      if (name != other_than || root != roots[0]) return read_use(cache, name);
    }
  }
  return std::nullopt;
}

void write_recipe(const CacheFolder& cache, const CacheKey& name, const StoredRecipe& stored) {
  cache.write(Part::recipes, name, seal(stored));
  keep_headers(cache, stored.recipe);
}

Duration expected_time(const StoredRecipe& stored) {
  if (stored.build_time > 0s) return std::min<Duration>(stored.build_time, 24h);
  return 200ms + pack(stored.recipe).size() * Duration(100us);
}

}  // namespace clkiln
