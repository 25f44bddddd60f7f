#include "runtime/cache/store/aliases.h"

#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"

namespace clkiln {

std::optional<Alias> read_alias(const CacheFolder& cache, const CacheKey& name) {
  auto alias = is_key(name) ? read_record<Alias>(cache.path(Part::aliases, name)) : std::nullopt;
  return alias && is_key(alias->key) ? alias : std::nullopt;
}

void write_aliases(const CacheFolder& cache, const Entry& entry) {
  for (const CacheKey& name : {entry.normal_key, entry.back_end_key}) {
    if (is_key(name) && read_alias(cache, name).value_or(Alias()).key != entry.key)
      cache.write(Part::aliases, name, seal(Alias{entry.key}));
  }
}

std::optional<Entry> read_entry_by_alias(const CacheFolder& cache, const CacheKey& name, bool mark_used) {
  const std::optional<Alias> alias = read_alias(cache, name);
  if (!alias) return std::nullopt;
  if (mark_used) touch(cache.path(Part::aliases, name));
  try {
    std::optional<Entry> entry = read_entry(cache, alias->key, mark_used);
    return entry && entry->has_alias(name) ? std::move(entry) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // the build that owns it will tell
  }
}

std::optional<Entry> first_entry_by_alias(const Strings& roots, const CacheKey& name) {
  for (const std::string& root : roots) {
    const CacheFolder cache(root);
    if (!cache.distrust().empty()) continue;
    if (std::optional<Entry> entry = read_entry_by_alias(cache, name)) return entry;
  }
  return std::nullopt;
}

}  // namespace clkiln
