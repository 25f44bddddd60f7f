#include "runtime/cache/store/store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "runtime/cache/ownership.h"
#include "runtime/support/envelope.h"

namespace clkiln {

Entry open_entry(std::string_view sealed, const CacheKey& key) {
  auto entry = unseal<Entry>(sealed);
  if (entry.key != key) fail("it belongs to another key");
  if (entry.binary.empty()) fail("it holds no binary");
  return entry;
}

std::optional<Entry> read_entry(const CacheFolder& cache, const CacheKey& key, bool mark_used) {
  for (int tries = 0; tries < 3; ++tries) {
    try {
      const File file = File::open(cache.path(Part::entries, key), O_RDONLY);
      if (!file && (errno == ENOENT || errno == ENOTDIR)) break;
      if (!file) fail_errno(cache.path(Part::entries, key));
      if (mark_used) futimens(file.descriptor(), nullptr);
      return open_entry(file.read_all(max_unpacked_size + envelope_header_size), key);
    } catch (const SystemError& error) {
      if (error.number != ESTALE) throw;
      cache.look_again(Part::entries, key);  // another client of NFS has replaced or evicted it
    }
  }
  return std::nullopt;
}

void write_entry(const CacheFolder& cache, const Entry& entry) { cache.write(Part::entries, entry.key, seal(entry)); }

void write_recipe(const CacheFolder& cache, const Entry& entry, const Recipe& recipe) {
  cache.write(Part::recipes, entry.key,
              seal(StoredRecipe{recipe, entry.key_inputs, entry.application, entry.created_at, entry.sharing}));
}

void remove_entry(const CacheFolder& cache, const CacheKey& key) { unlink(cache.path(Part::entries, key).c_str()); }

std::vector<StoredFile> stored_files(const CacheFolder& cache, Part part) {
  std::vector<StoredFile> files;
  for (const std::string& folder : cache.folders_of(part)) {
    const File opened = File::open(folder, O_RDONLY | O_DIRECTORY);
    for (std::string& name : list_folder(folder)) {
      struct stat status {};
      if (has_our_name(part, name) && fstatat(opened.descriptor(), name.c_str(), &status, 0) == 0)
        files.push_back({std::move(name), static_cast<uint64_t>(status.st_size), modified_at(status), part});
    }
  }
  std::ranges::stable_sort(files, std::greater(), &StoredFile::used_at);
  return files;
}

}  // namespace clkiln
