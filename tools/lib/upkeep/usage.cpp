#include "tools/lib/upkeep/usage.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <memory>

#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

// A file that is stored again can get its old inode back, and would then keep its old size here. So sizes are
// remembered only where asking for them all would be slow.
constexpr size_t crowded_shard = 64;

struct FileSize {
  uint64_t name_and_inode = 0;
  uint64_t bytes = 0;
  CLKILN_FIELDS(name_and_inode, bytes)
};

struct Shard {
  std::string name;
  std::string version;
  uint64_t entries = 0;
  uint64_t bytes = 0;
  std::vector<FileSize> files;  ///< sorted
  CLKILN_FIELDS(name, version, entries, bytes, files)
};

struct UsageMemory {
  static constexpr std::string_view kind = "USED";
  std::vector<Shard> shards;
  CLKILN_FIELDS(shards)
};

void count_again(Shard& shard, const std::string& path) {
  // std::filesystem does not tell the inodes that a listing holds.
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  std::vector<FileSize> files;
  shard.bytes = 0;
  while (const dirent* file = folder ? readdir(folder.get()) : nullptr) {
    if (!is_key(file->d_name)) continue;
    const uint64_t id = checksum(file->d_name) + file->d_ino;
    const auto known = std::ranges::lower_bound(shard.files, id, {}, &FileSize::name_and_inode);
    const bool is_new = known == shard.files.end() || known->name_and_inode != id;
    struct stat status {};
    if (is_new && fstatat(dirfd(folder.get()), file->d_name, &status, 0) != 0) continue;
    files.push_back({id, is_new ? static_cast<uint64_t>(status.st_size) : known->bytes});
    shard.bytes += files.back().bytes;
  }
  shard.entries = files.size();
  if (files.size() < crowded_shard) files.clear();
  std::ranges::sort(files, {}, &FileSize::name_and_inode);
  shard.files = std::move(files);
}

/// A further change within the same tick of the file system's clock would go unnoticed.
bool has_settled(const struct stat& status) {
  return now() - modified_at(status) > (status.st_mtim.tv_nsec == 0 ? 2000ms : 50ms);
}

}  // namespace

Usage measure_usage(const CacheFolder& cache) {
  UsageMemory before = read_record<UsageMemory>(cache.path(Part::usage)).value_or(UsageMemory{});
  UsageMemory after;
  Usage usage;
  bool learnt = false;
  for (const std::string& folder : cache.folders_of(Part::entries)) {
    const std::string name = name_of(folder);
    const auto status = status_of(folder);
    if (!status) continue;
    const auto known = std::ranges::find(before.shards, name, &Shard::name);
    Shard& shard = after.shards.emplace_back(known != before.shards.end() ? std::move(*known) : Shard{name});
    if (shard.version != version_of(*status)) {
      shard.version = has_settled(*status) ? version_of(*status) : "";
      count_again(shard, folder);
      learnt = true;
    }
    usage.entries += shard.entries;
    usage.bytes += shard.bytes;
  }
  if (learnt && usage.entries >= crowded_shard) cache.try_write(Part::usage, "", seal(after));
  return usage;
}

}  // namespace clkiln
