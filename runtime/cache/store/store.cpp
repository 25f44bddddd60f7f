#include "runtime/cache/store/store.h"

#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/entry_of_version_1.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"

namespace clkiln {

Entry open_entry(std::string_view sealed) {
  Entry entry = sealed_version(sealed) == 1 ? unseal<EntryOfVersion1>(sealed).entry() : unseal<Entry>(sealed);
  if (entry.binary.empty()) fail("it holds no binary");
  check_binary(entry.binary);
  return entry;
}

Entry open_entry(std::string_view sealed, const CacheKey& key) {
  Entry entry = open_entry(sealed);
  if (entry.key != key) fail("it belongs to another key");
  return entry;
}

std::optional<Entry> read_entry(const CacheFolder& cache, const CacheKey& key, bool mark_used) {
  for (int tries = 0; tries < 3; ++tries) {
    try {
      const File file = File::open_if_present(cache.path(Part::entries, key));
      if (!file) break;
      if (mark_used) file.touch();
      return open_entry(file.read_all(max_unpacked_size + envelope_header_size), key);
    } catch (const SystemError& error) {
      if (!error.is_stale()) throw;
      cache.look_again(Part::entries, key);  // another client of NFS has replaced or evicted it
    }
  }
  return std::nullopt;
}

void write_entry(const CacheFolder& cache, const Entry& entry) {
  cache.write(Part::entries, entry.key, seal(entry));
  write_aliases(cache, entry);
}

void remove_entry(const CacheFolder& cache, const CacheKey& key) { remove_file(cache.path(Part::entries, key)); }

}  // namespace clkiln
