#include "tools/lib/transfer/transfer.h"

#include <map>
#include <set>

#include "runtime/cache/journal/history.h"
#include "runtime/cache/ownership.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/os/terminal.h"
#include "tools/lib/transfer/exporting.h"
#include "tools/lib/upkeep/all_uses.h"
#include "tools/lib/upkeep/stored_files.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {
namespace {

class Import {
 public:
  explicit Import(const CacheFolder& cache) : cache_(cache) {}

  void add(const BundleMember& member) {
    const std::string path = cache_.path(member.part, member.key);
    const auto before = status_of(path);
    if (member.part == Part::entries)
      add_entry(member);
    else if (member.part == Part::uses)
      add_use(open_use(member.bytes, member.key));
    else if (member.part == Part::plans)
      write_plan(cache_, member.key, unseal<Plan>(member.bytes));
    else
      cache_.write(member.part, member.key, member.bytes);
    if (member.used_at == Time()) return;
    set_modified_at(path, std::max(member.used_at, before ? before->modified_at : Time()));
  }

  /// So that `explain` can tell how a later miss differs from the entries.
  void remember() {
    std::ranges::reverse(builds_);  // a bundle starts with the latest
    remember_builds(cache_, builds_);
  }

 private:
  bool has_whole_entry(const CacheKey& key) const {
    try {
      return read_entry(cache_, key).has_value();
    } catch (const Error&) {
      return false;
    }
  }

  void add_entry(const BundleMember& member) {
    const Entry entry = open_entry(member.bytes);
    if (!has_whole_entry(entry.key)) cache_.write(Part::entries, entry.key, member.bytes);
    write_aliases(cache_, entry);
    const auto application = applications_.find(entry.key);
    builds_.push_back(PastBuild::of(entry, application != applications_.end()
                                               ? application->second
                                               : find_use(cache_, entry.key).value_or(Use()).owner.application));
  }

  void add_use(Use use) {
    applications_.try_emplace(use.entry, use.owner.application);
    if (const std::optional<Use> present = read_use(cache_, use.name)) {
      if (present->sharing == Sharing::refused) use.sharing = Sharing::refused;
      for (const UsedPiece& piece : present->pieces) {
        if (std::ranges::count(use.pieces, piece.key, &UsedPiece::key) == 0) use.pieces.push_back(piece);
      }
    }
    write_use(cache_, use);
  }

  const CacheFolder& cache_;
  /// For each entry. Its use comes before it.
  std::map<CacheKey, std::string> applications_;
  std::vector<PastBuild> builds_;
};

/// A bundle is read twice, which a pipe does not allow.
File open_to_read_twice(const std::string& path) {
  File given = path == standard_stream ? standard_input() : File::must_open(path);
  if (given.status().is_regular) return given;
  const TemporaryFolder folder;
  File copy = File::create(folder.path() + "/bundle", Access::read_and_write);
  for (std::string block = given.read_some(); !block.empty(); block = given.read_some()) copy.write(block);
  return copy;
}

Tally export_to(int descriptor, const CacheFolder& cache, const ExportFilter& filter, const KeyRing& keys) {
  Tally tally;
  write_bundle(
      descriptor, [&](const MemberSink& sink) { tally = export_members(cache, filter, sink); }, keys);
  return tally;
}

void open_to_all(const std::string& path) {
  const auto status = status_of(path);
  if (status) set_rights(path, status->is_folder ? 0755 : 0644);
}

void open_to_all(const CacheFolder& cache, Part part) {
  open_to_all(cache.path(part));
  for (const StoredFile& file : stored_files(cache, part)) {
    const std::string path = cache.path(part, file.key);
    if (!is_our_file(part, path)) continue;
    open_to_all(folder_of(path));
    open_to_all(path);
  }
}

}  // namespace

std::string Tally::text(std::string_view verb) const {
  std::string lines = entries + recipes == 0 && devices > 0
                          ? ""
                          : fmt::format("{} entries and {} recipes {}\n", entries, recipes, verb);
  if (plans > 0) lines += fmt::format("{} plans {}\n", plans, verb);
  if (devices > 0) lines += fmt::format("{} descriptions of devices {}\n", devices, verb);
  return lines;
}

Tally export_bundle(const CacheFolder& cache, const std::string& path, const ExportFilter& filter,
                    const KeyRing& keys) {
  if (path == standard_stream) return export_to(standard_output().descriptor(), cache, filter, keys);
  if (const auto status = status_of(path); status && !status->is_regular) fail("{}: not a regular file", path);
  Tally tally;
  replace_file_by(real_path(path), [&](const File& file) {
    tally = export_to(file.descriptor(), cache, filter, keys);
    file.sync();
  });
  return tally;
}

Tally import_bundle(const CacheFolder& cache, const std::string& path, const ImportRules& rules) {
  const File file = open_to_read_twice(path);
  const std::string name = path == standard_stream ? "standard input" : path;
  const KeyRing* trusted = rules.trusted ? &*rules.trusted : nullptr;
  const auto mark_of = [](const BundleMember& member) { return member.key + member.digest; };
  std::map<Part, size_t> counts;
  std::set<std::string> checked;
  const auto note = [&](const BundleMember& member) {
    ++counts[member.part];
    checked.insert(mark_of(member));
  };
  read_bundle(file, name, note, trusted);
  const Tally tally{counts[Part::entries], counts[Part::recipes], counts[Part::probes], counts[Part::plans]};
  if (rules.readable_by_all) make_new_files_public();
  if (const std::string trouble = cache.prepare(); !trouble.empty()) fail("cache_dir: {}", trouble);
  Import import(cache);
  const auto take = [&](const BundleMember& member) {
    if (!checked.contains(mark_of(member))) fail("the bundle has changed since it was checked");
    import.add(member);
  };
  read_bundle(file, name, take, trusted);
  import.remember();
  if (rules.max_size) keep_up(cache, *rules.max_size);
  if (!rules.readable_by_all) return tally;
  open_to_all(cache.root());
  for (const Part part :
       {Part::entries, Part::pieces, Part::uses, Part::recipes, Part::aliases, Part::starts, Part::history})
    open_to_all(cache, part);
  return tally;
}

Tally check_cache(const CacheFolder& cache, const std::function<void(const std::string&, const Error&)>& faulty) {
  const auto check_all = [&](Part part) {
    const std::vector<StoredFile> files = stored_files(cache, part);
    for (const StoredFile& file : files) {
      const std::string path = cache.path(part, file.key);
      try {
        const auto bytes = read_file_if_present(path, max_unpacked_size + envelope_header_size);
        if (bytes) check_member({part, file.key, *bytes});
      } catch (const SystemError& error) {
        if (!error.is_stale()) faulty(path, error);
      } catch (const Error& error) {
        faulty(path, error);
      }
    }
    return files.size();
  };
  for (const Part part : {Part::pieces, Part::uses, Part::starts}) check_all(part);
  return {check_all(Part::entries), check_all(Part::recipes)};
}

}  // namespace clkiln
