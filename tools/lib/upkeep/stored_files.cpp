#include "tools/lib/upkeep/stored_files.h"

#include <algorithm>
#include "runtime/cache/ownership.h"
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

std::optional<EntryHeading> read_heading(const CacheFolder& cache, const CacheKey& key) {
  const File file = File::open_if_present(cache.path(Part::entries, key));
  if (!file) return std::nullopt;
  if (auto heading = heading_at_start_of(file); heading && heading->key == key) return heading;
  return unpack<EntryHeading>(pack(open_entry(file.read_all(max_unpacked_size + envelope_header_size), key)));
}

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
