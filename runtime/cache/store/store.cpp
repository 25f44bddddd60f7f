#include "runtime/cache/store/store.h"

#include <algorithm>

#include "runtime/cache/ownership.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/entry_of_version_1.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"

namespace clkiln {

namespace {

/// Nothing if the heading is long, damaged or of another version.
std::optional<EntryHeading> heading_at_start_of(const File& file) {
  try {
    auto heading = unpack<EntryHeading>(start_of_payload(Entry::kind, Entry::version, file));
    return heading.build_time >= 0s ? std::optional(std::move(heading)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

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

std::optional<EntryHeading> read_heading(const CacheFolder& cache, const CacheKey& key) {
  const File file = File::open_if_present(cache.path(Part::entries, key));
  if (!file) return std::nullopt;
  if (auto heading = heading_at_start_of(file); heading && heading->key == key) return heading;
  return unpack<EntryHeading>(pack(open_entry(file.read_all(max_unpacked_size + envelope_header_size), key)));
}

void write_entry(const CacheFolder& cache, const Entry& entry) {
  cache.write(Part::entries, entry.key, seal(entry));
  write_aliases(cache, entry);
}

void remove_entry(const CacheFolder& cache, const CacheKey& key) { remove_file(cache.path(Part::entries, key)); }

std::vector<StoredFile> stored_files(const CacheFolder& cache, Part part) {
  std::vector<StoredFile> files;
  for (const std::string& folder : cache.folders_of(part)) {
    for (std::string& name : list_folder(folder)) {
      const auto status = has_our_name(part, name) ? status_of(folder + "/" + name) : std::nullopt;
      if (status) files.push_back({std::move(name), status->size, status->modified_at, part});
    }
  }
  std::ranges::stable_sort(files, std::greater(), &StoredFile::used_at);
  return files;
}

void Usage::add(const StoredFile& file) {
  if (file.part == Part::entries) ++entries;
  if (file.part == Part::entries || file.part == Part::pieces) bytes += file.bytes;
}

Usage measure_usage(const CacheFolder& cache) {
  Usage usage;
  for (const Part part : {Part::entries, Part::pieces}) {
    for (const StoredFile& file : stored_files(cache, part)) usage.add(file);
  }
  return usage;
}

}  // namespace clkiln
