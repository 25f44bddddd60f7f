#include "runtime/cache/store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "runtime/support/envelope.h"
#include "runtime/support/system.h"

namespace clkiln {
namespace {

// The length of the file "gauge" is the cache's size in these units. Appending needs no lock, and reading needs no sum.
constexpr uint64_t gauge_unit = 4096;

uint64_t gauge_length(const CacheFolder& cache) {
  const auto status = status_of(cache.path("gauge"));
  return status ? static_cast<uint64_t>(status->st_size) : 0;
}

void add_files_in(const std::string& folder, std::vector<StoredFile>& files) {
  const File opened = File::open(folder, O_RDONLY | O_DIRECTORY);
  for (std::string& name : list_folder(folder)) {
    struct stat status {};
    if (is_key(name) && fstatat(opened.descriptor(), name.c_str(), &status, 0) == 0) {
      files.push_back({std::move(name), static_cast<uint64_t>(status.st_size), modified_at(status)});
    }
  }
}

/// Recipes stay for as long as their entries do. Beyond that, they and headers stay for as long as they fit in `room`.
void evict_beside_entries(const CacheFolder& cache, std::string_view part, uint64_t room) {
  uint64_t bytes = 0;
  for (const StoredFile& file : stored_files(cache, part)) {
    if (!exists(cache.path_of_key("entries", file.key)) && (bytes += file.bytes) > room) {
      unlink(cache.path_of_key(part, file.key).c_str());
    }
  }
}

}  // namespace

Entry open_entry(std::string_view sealed, const std::string& key) {
  auto entry = unseal<Entry>(sealed);
  if (entry.key != key) fail("it belongs to another key");
  if (entry.binary.empty()) fail("it holds no binary");
  return entry;
}

std::optional<Entry> read_entry(const CacheFolder& cache, const std::string& key, bool mark_used) {
  const std::string path = cache.path_of_key("entries", key);
  const File file = File::open(path, O_RDONLY);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) fail_errno(path);
  if (mark_used) futimens(file.descriptor(), nullptr);
  return open_entry(file.read_all(max_unpacked_size + envelope_header_size), key);
}

void write_counted(const CacheFolder& cache, const std::string& path, std::string_view bytes) {
  append_to_file(cache.path("gauge"), std::string(bytes.size() / gauge_unit + 1, '\0'));
  cache.write(path, bytes);
}

void write_entry(const CacheFolder& cache, const Entry& entry) {
  write_counted(cache, cache.path_of_key("entries", entry.key), seal(entry));
}

void write_recipe(const CacheFolder& cache, const Entry& entry, const Recipe& recipe) {
  cache.write(cache.path_of_key("recipes", entry.key),
              seal(StoredRecipe{recipe, entry.manifest, entry.application, entry.created_at}));
}

void remove_entry(const CacheFolder& cache, const std::string& key) {
  unlink(cache.path_of_key("entries", key).c_str());
}

std::vector<StoredFile> stored_files(const CacheFolder& cache, std::string_view part) {
  std::vector<StoredFile> files;
  for (const std::string& shard : list_folder(cache.path(part))) add_files_in(cache.path(part, shard), files);
  std::ranges::stable_sort(files, std::greater(), &StoredFile::used_at);
  return files;
}

bool may_exceed(const CacheFolder& cache, uint64_t max_size) { return gauge_length(cache) * gauge_unit > max_size; }

Usage evict(const CacheFolder& cache, uint64_t max_size) {
  const uint64_t gauge_before = gauge_length(cache);
  std::vector<StoredFile> files = stored_files(cache, "entries");
  uint64_t bytes = 0;
  for (const StoredFile& file : files) bytes += file.bytes;
  // A large cache is slow to list, so it is given room to grow.
  const uint64_t target = bytes > max_size && files.size() > 1000 ? max_size - max_size / 10 : max_size;
  Usage removed;
  for (; bytes > target; files.pop_back()) {
    remove_entry(cache, files.back().key);
    bytes -= files.back().bytes;
    removed = {removed.entries + 1, removed.bytes + files.back().bytes};
  }
  for (const char* part : {"recipes", "headers"})
    evict_beside_entries(cache, part, std::max<uint64_t>(max_size / 10, 1 << 20));
  const uint64_t stored_meanwhile = std::max(gauge_length(cache), gauge_before) - gauge_before;
  const File gauge = File::must_open(cache.path("gauge"), O_WRONLY | O_CREAT);
  if (ftruncate(gauge.descriptor(), static_cast<off_t>(bytes / gauge_unit + stored_meanwhile)) != 0)
    fail_errno(cache.path("gauge"));
  return removed;
}

}  // namespace clkiln
