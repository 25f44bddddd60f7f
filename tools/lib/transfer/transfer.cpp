#include "tools/lib/transfer/transfer.h"

#include <map>
#include <set>

#include "runtime/cache/journal/history.h"
#include "runtime/cache/ownership.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/start_files.h"
#include "runtime/cache/store/store.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/upkeep/upkeep.h"

namespace clkiln {
namespace {

void refuse_stored_secrets(const KeyInputs& key_inputs) {
  for (const Fact& fact : follows_todays_rules(key_inputs) ? std::vector<Fact>() : key_inputs.facts) {
    if (fact.about == Fact::About::variable && !is_named_variable(fact.name.substr(0, fact.name.find(' '))))
      fail("an earlier release has stored the value of {} in it", fact.name);
  }
}

/// Makes `member` what the bundle is to hold. False if it is not wanted. Throws Error if it may not leave.
bool prepare_for_export(const CacheFolder& cache, BundleMember& member, const ExportFilter& filter) {
  check_member(member);
  if (member.part == Part::plans) return is_chosen(filter.application, unseal<Plan>(member.bytes).application);
  if (member.part == Part::recipes) {
    auto stored = unseal<StoredRecipe>(member.bytes);
    if (!is_chosen(filter.application, stored.application)) return false;
    refuse_stored_secrets(stored.key_inputs);
    if (const auto entry = read_record<Entry>(cache.path(Part::entries, member.key))) {
      stored.build_time = entry->build_time + entry->launch_code_time;
      member.bytes = seal(stored);
    }
    return true;
  }
  auto entry = unseal<Entry>(member.bytes);
  if (!is_chosen(filter.application, entry.application) || entry.sharing == Sharing::undecided) return false;
  refuse_stored_secrets(entry.key_inputs);
  if (!filter.binaries_only) return true;
  if (!follows_todays_rules(entry.key_inputs)) return false;  // it is never served, and nobody has looked into it
  if (entry.holds_source) fail("its binary holds its source");
  member.bytes = seal(with_source_withheld(std::move(entry)));
  return true;
}

/// Returns how many it gave to `sink`.
size_t export_part(const CacheFolder& cache, Part part, const ExportFilter& filter, const MemberSink& sink) {
  size_t count = 0;
  for (const StoredFile& file : stored_files(cache, part)) {
    const auto entry = status_of(cache.path(Part::entries, file.key));  // a recipe is as recent as its entry's last use
    const Time used_at = entry ? entry->modified_at : file.used_at;
    if (used_at < filter.since) continue;
    const std::string path = cache.path(part, file.key);
    BundleMember member{part, file.key, "", used_at};
    try {
      member.bytes = File::must_open(path).read_all(max_unpacked_size + envelope_header_size);
      if (!prepare_for_export(cache, member, filter)) continue;
    } catch (const Error& error) {
      warn(fmt::format("{} is left out: {}", path, error.what()));
      continue;
    }
    sink(member);
    ++count;
  }
  return count;
}

size_t export_devices(const CacheFolder& cache, const MemberSink& sink) {
  size_t count = 0;
  for (const StoredFile& file : stored_files(cache, Part::probes)) {
    auto probed = read_record<ProbeResult>(cache.path(Part::probes, file.key));
    if (!probed || probed->target.name.empty()) continue;
    probed->device.variables = storable_variables(probed->device.variables, probed->device.driver_build);
    sink({Part::probes, file.key, seal(*probed)});
    ++count;
  }
  return count;
}

void export_starts(const CacheFolder& cache, const MemberSink& sink) {
  for (const StoredFile& file : stored_files(cache, Part::starts)) {
    if (const auto start = read_record<StartFiles>(cache.path(Part::starts, file.key)))
      sink({Part::starts, file.key, seal(*start)});
  }
}

void export_headers(const CacheFolder& cache, const std::set<std::string>& digests, const MemberSink& sink) {
  for (const std::string& key : digests) {
    if (const auto kept = is_key(key) ? read_record<KeptHeader>(cache.path(Part::headers, key)) : std::nullopt)
      sink({Part::headers, key, seal(*kept)});
  }
}

PastBuild import_entry(const CacheFolder& cache, const BundleMember& member) {
  const auto entry = unseal<Entry>(member.bytes);
  const auto present = read_record<Entry>(cache.path(Part::entries, member.key));
  if (!present || !present->makes_needless(entry)) cache.write(Part::entries, member.key, member.bytes);
  write_aliases(cache, entry);
  return PastBuild::of(entry);
}

/// An entry joins `builds`, so that `explain` can tell how a later miss differs from it.
void import_member(const CacheFolder& cache, const BundleMember& member, std::vector<PastBuild>& builds) {
  const std::string path = cache.path(member.part, member.key);
  const auto before = status_of(path);
  if (member.part == Part::entries)
    builds.push_back(import_entry(cache, member));
  else if (member.part == Part::plans)
    write_plan(cache, member.key, unseal<Plan>(member.bytes));
  else
    cache.write(member.part, member.key, member.bytes);
  if (member.used_at == Time()) return;
  set_modified_at(path, std::max(member.used_at, before ? before->modified_at : Time()));
}

/// A bundle is read twice, which a pipe does not allow.
File open_to_read_twice(const std::string& path) {
  File given = path == standard_stream ? standard_input() : File::must_open(path);
  if (given.status().is_regular) return given;
  const TemporaryFolder folder;
  File copy = File::create(folder.path() + "/bundle", Access::read_and_write);
  for (std::string block = given.read_some(); !block.empty(); block = given.read_some()) copy.write(block);
  return copy;
}

Tally export_builds(const CacheFolder& cache, const ExportFilter& filter, const MemberSink& sink) {
  Tally tally;
  std::set<std::string> headers;
  const auto take_recipe = [&](const BundleMember& member) {
    sink(member);
    if (!filter.recipes_only) return;
    for (const FoundHeader& header : unseal<StoredRecipe>(member.bytes).recipe.files) headers.insert(header.digest());
  };
  if (!filter.recipes_only) tally.entries = export_part(cache, Part::entries, filter, sink);
  if (!filter.binaries_only) tally.recipes = export_part(cache, Part::recipes, filter, take_recipe);
  if (tally.entries + tally.recipes == 0 && (!filter.application.empty() || filter.since != Time()))
    fail("nothing in {} matches --application and --max-age; `clkiln list` shows what is there", cache.root());
  if (!filter.binaries_only) tally.plans = export_part(cache, Part::plans, filter, sink);
  if (tally.entries > 0) export_starts(cache, sink);
  export_headers(cache, headers, sink);
  return tally;
}

Tally export_to(int descriptor, const CacheFolder& cache, const ExportFilter& filter, const KeyRing& keys) {
  Tally tally;
  const auto fill = [&](const MemberSink& sink) {
    if (!filter.devices_only) tally = export_builds(cache, filter, sink);
    tally.devices = export_devices(cache, sink);
  };
  write_bundle(descriptor, fill, keys);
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
  std::vector<PastBuild> builds;
  const auto take = [&](const BundleMember& member) {
    if (!checked.contains(mark_of(member))) fail("the bundle has changed since it was checked");
    import_member(cache, member, builds);
  };
  read_bundle(file, name, take, trusted);
  std::ranges::reverse(builds);  // a bundle starts with the latest
  remember_builds(cache, builds);
  if (rules.max_size) keep_up(cache, *rules.max_size);
  if (!rules.readable_by_all) return tally;
  open_to_all(cache.root());
  for (const Part part : {Part::entries, Part::recipes, Part::aliases, Part::starts, Part::history})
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
  return {check_all(Part::entries), check_all(Part::recipes)};
}

}  // namespace clkiln
