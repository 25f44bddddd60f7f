#include "tools/lib/upkeep/eviction.h"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "tools/lib/upkeep/journal_sums.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

using StoredFiles = std::vector<StoredFile>;

/// Hands out room on the disk to the files that are to stay, and to the folders that they need.
class Budget {
 public:
  /// Takes room for `file` unless the total would then pass `limit`.
  bool keep(const StoredFile& file, uint64_t limit = UINT64_MAX) {
    const std::pair shard{file.part, file.key.substr(0, 2)};
    const bool needs_shard = row_of(file.part).sharded && !shards_.contains(shard);
    const uint64_t cost = room_for(file.bytes) + (needs_shard ? block_size : 0);
    if (used + cost > limit) return false;
    if (needs_shard) shards_.insert(shard);
    used += cost;
    return true;
  }
  /// Keeps those that fit, in their order, and leaves the others in `files`.
  void keep_from(StoredFiles& files, uint64_t limit = UINT64_MAX) {
    StoredFiles others;
    for (StoredFile& file : files) {
      if (!keep(file, limit)) others.push_back(std::move(file));
    }
    files = std::move(others);
  }

  uint64_t used = block_size;  // the folder itself

 private:
  std::set<std::pair<Part, std::string>> shards_;
};

class Eviction {
 public:
  explicit Eviction(const CacheFolder& cache) {
    for (const PartRow& row : layout) {
      if (const auto status = status_of(cache.path(row.part))) budget_.used += room_for(status->size);
      files_[row.part] = stored_files(cache, row.part);
      if (row.room == PartRow::Room::fixed) budget_.keep_from(files_[row.part]);
    }
  }

  /// Before anything has been chosen.
  uint64_t room_of_all() const {
    Budget all = budget_;
    for (const auto& [part, files] : files_) {
      for (const StoredFile& file : files) all.keep(file);
    }
    return all.used;
  }

  Usage entries() const {
    Usage usage;
    for (const Part part : {Part::entries, Part::pieces}) {
      for (const StoredFile& file : files_.at(part)) usage.add(file);
    }
    return usage;
  }

  /// Returns the files that are to go.
  StoredFiles choose(uint64_t max_size) {
    max_size_ = max_size;
    // A large cache is slow to list, so it is given room to grow.
    const uint64_t target = files_[Part::entries].size() > 1000 ? max_size_ - max_size_ / 10 : max_size_;
    for (const Part part : {Part::uses, Part::recipes}) {
      for (StoredFile& file : std::exchange(files_[part], {})) companions_.emplace(stem_of(file.key), std::move(file));
    }
    keep_newest(target);
    for (const PartRow& row : layout) {
      if (row.room == PartRow::Room::share)
        budget_.keep_from(files_[row.part], std::min(target, budget_.used + max_size_ / 10));
    }
    keep_entries_and_jobs(target);
    for (auto& [stem, file] : companions_) files_[file.part].push_back(std::move(file));
    std::ranges::stable_sort(files_[Part::recipes], std::greater(), &StoredFile::used_at);
    StoredFiles doomed;
    for (auto& [part, files] : files_) {
      if (part == Part::recipes || row_of(part).room == PartRow::Room::share) budget_.keep_from(files, target);
      std::ranges::move(files, std::back_inserter(doomed));
    }
    return doomed;
  }
  uint64_t room_taken() const { return budget_.used; }

 private:
  /// By the stem of their entry's key.
  using Companions = std::multimap<std::string, StoredFile>;

  void keep_newest(uint64_t target) {
    for (const Part part : {Part::entries, Part::spool}) {
      StoredFiles& files = files_[part];
      if (files.empty() || files[0].bytes > max_size_) continue;
      budget_.keep(files[0]);
      keep_companions_of(files[0], target);
      files.erase(files.begin());
    }
    budget_.keep_from(files_[Part::uploads], std::max(target, budget_.used + block_size));
  }

  void keep_entries_and_jobs(uint64_t target) {
    // Recipes outlive their entries, within a tenth of the limit.
    uint64_t for_recipes = 0;
    for (const auto& [stem, file] : companions_) for_recipes += file.part == Part::recipes ? room_for(file.bytes) : 0;
    const uint64_t limit = target - std::min({target, for_recipes, max_size_ / 10});
    StoredFiles& files = files_[Part::entries];
    for (const Part part : {Part::pieces, Part::spool})
      std::ranges::move(std::exchange(files_[part], {}), std::back_inserter(files));
    std::ranges::stable_sort(files, std::greater(), &StoredFile::used_at);
    auto first_to_go = files.begin();
    for (; first_to_go != files.end(); ++first_to_go) {
      const uint64_t beside = room_for_companions_of(*first_to_go);
      if (!budget_.keep(*first_to_go, limit - std::min(limit, beside))) break;
      keep_companions_of(*first_to_go, UINT64_MAX);
    }
    files.erase(files.begin(), first_to_go);
  }

  /// A program that very many applications have used keeps only the uses of the latest.
  std::vector<Companions::iterator> companions_of(const StoredFile& file) {
    constexpr size_t most = 64;
    std::vector<Companions::iterator> found;
    const auto [first, end] = companions_.equal_range(stem_of(file.key));
    for (auto one = first; file.part == Part::entries && one != end; ++one) found.push_back(one);
    std::ranges::stable_sort(found, std::greater(), [](const auto& one) { return one->second.used_at; });
    found.resize(std::min(found.size(), most));
    return found;
  }

  uint64_t room_for_companions_of(const StoredFile& file) {
    uint64_t room = 0;
    for (const auto& one : companions_of(file)) room += room_for(one->second.bytes) + block_size;
    return room;
  }

  void keep_companions_of(const StoredFile& file, uint64_t limit) {
    for (const auto& one : companions_of(file)) {
      if (budget_.keep(one->second, limit)) companions_.erase(one);
    }
  }

  uint64_t max_size_ = 0;
  Budget budget_;
  /// Those that have no room yet.
  std::map<Part, StoredFiles> files_;
  /// The same for uses and recipes.
  Companions companions_;
};

}  // namespace

Usage remove_files(const CacheFolder& cache, const StoredFiles& files) {
  Usage entries;
  std::set<std::string> shards;
  for (const StoredFile& file : files) {
    if (!cache.remove(file.part, file.key)) continue;
    entries.add(file);
    if (row_of(file.part).sharded) shards.insert(folder_of(cache.path(file.part, file.key)));
  }
  // A writer that loses its folder makes it again, but without the rights that a group needs.
  for (const std::string& shard : cache.is_shared() ? std::set<std::string>() : shards) remove_empty_folder(shard);
  return entries;
}

// A worker holds the lock of the job or trail that it is at, and may leave another job behind when it lets go.
void remove_pending_work(const CacheFolder& cache, const std::function<bool(const StoredFile&)>& is_doomed) {
  bool found_any = true;
  while (found_any) {
    found_any = false;
    for (const Part part : {Part::runs, Part::spool, Part::uploads}) {
      for (const StoredFile& stored : stored_files(cache, part)) {
        if (!is_doomed(stored)) continue;
        const File file = File::open(cache.path(part, stored.key), Access::read_and_write);
        if (file) file.lock();
        const bool was_finished = !exists(cache.path(part, stored.key));
        if (was_finished || cache.remove(part, stored.key)) found_any = true;
      }
    }
  }
}

Usage evict(const CacheFolder& cache, uint64_t max_size, uint64_t to_give_back) {
  const uint64_t before = cache.gauge();
  Eviction eviction(cache);
  const uint64_t present = eviction.room_of_all();
  const uint64_t limit = std::min(max_size, present - std::min(present, to_give_back));
  const Usage removed = present > limit ? remove_files(cache, eviction.choose(limit)) : Usage();
  const uint64_t stored_meanwhile = std::max(cache.gauge(), before) - before;
  try {
    // What cannot be removed must not call for another eviction at once.
    cache.set_gauge((present > limit ? std::min(eviction.room_taken(), limit) : present) + stored_meanwhile);
  } catch (const SystemError& error) {
    if (!error.is_for_lack_of_room()) throw;
  }
  return removed;
}

CacheSize measure(const CacheFolder& cache) {
  const Eviction all(cache);
  return {all.room_of_all(), all.entries()};
}

Usage expire(const CacheFolder& cache, Time since) {
  StoredFiles doomed;
  // A hit does not mark all that its recipe needs as used, so that stays for as long as something names it.
  std::set<std::string> needed;
  for (const Part part : {Part::entries, Part::pieces, Part::uses, Part::recipes, Part::headers, Part::plans,
                          Part::leads, Part::sources, Part::failures, Part::origins, Part::profiles, Part::history}) {
    for (StoredFile& file : stored_files(cache, part)) {
      if (file.used_at < since && !needed.contains(file.key)) {
        doomed.push_back(std::move(file));
        continue;
      }
      const std::string path = cache.path(part, file.key);
      if (part == Part::entries) needed.insert(file.key);
      if (const auto stored = part == Part::recipes ? read_record<StoredRecipe>(path) : std::nullopt) {
        for (const FoundHeader& header : stored->recipe.files) needed.insert(header.digest());
      }
      if (const auto plan = part == Part::plans ? read_record<Plan>(path) : std::nullopt) {
        for (const PlanStep& step : plan->steps) needed.insert(step.identity);
      }
    }
  }
  for (StoredFile& file : stored_files(cache, Part::aliases)) {
    if (!needed.contains(read_alias(cache, file.key).value_or(Alias()).key)) doomed.push_back(std::move(file));
  }
  return remove_files(cache, doomed);
}

Usage clear(const CacheFolder& cache) {
  remove_pending_work(cache, [](const StoredFile&) { return true; });
  StoredFiles files;
  for (const PartRow& row : layout) {
    if (row.cleared) std::ranges::move(stored_files(cache, row.part), std::back_inserter(files));
  }
  const Usage removed = remove_files(cache, files);
  reduce_journal_to_counters(cache);  // last, since it takes room
  evict(cache, UINT64_MAX);           // which only measures
  return removed;
}

}  // namespace clkiln
