#include "runtime/cache/store/transfer.h"

#include <fcntl.h>

#include <unistd.h>
#include <filesystem>
#include <map>
#include <set>

#include "runtime/cache/ownership.h"
#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/plan.h"
#include "runtime/cache/store/probe_result.h"
#include "runtime/cache/store/store.h"
#include "runtime/cache/upkeep.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

/// Returns how many it gave to `sink`.
size_t export_part(const CacheFolder& cache, Part part, const ExportFilter& filter, const MemberSink& sink) {
  size_t count = 0;
  for (const StoredFile& file : stored_files(cache, part)) {
    const auto entry = status_of(cache.path(Part::entries, file.key));  // a recipe is as recent as its entry's last use
    const Time used_at = entry ? modified_at(*entry) : file.used_at;
    if (used_at < filter.since) continue;
    const std::string path = cache.path(part, file.key);
    BundleMember member{part, file.key, "", used_at};
    try {
      member.bytes = File::must_open(path, O_RDONLY).read_all(max_unpacked_size + envelope_header_size);
      check_member(member);
    } catch (const Error& error) {
      warn(fmt::format("{} is left out: {}", path, error.what()));
      continue;
    }
    const auto application = [&] {
      return part == Part::entries ? unseal<Entry>(member.bytes).application
             : part == Part::plans ? unseal<Plan>(member.bytes).application
                                   : unseal<StoredRecipe>(member.bytes).application;
    };
    if (!filter.application.empty() && !is_chosen(filter.application, application())) continue;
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

void export_headers(const CacheFolder& cache, const std::set<std::string>& digests, const MemberSink& sink) {
  for (const std::string& key : digests) {
    if (const auto kept = is_key(key) ? read_record<KeptHeader>(cache.path(Part::headers, key)) : std::nullopt)
      sink({Part::headers, key, seal(*kept)});
  }
}

void import_member(const CacheFolder& cache, const BundleMember& member) {
  const std::string path = cache.path(member.part, member.key);
  const auto before = status_of(path);
  const auto present = member.part == Part::entries ? read_record<Entry>(path) : std::nullopt;
  if (member.part == Part::plans)
    write_plan(cache, member.key, unseal<Plan>(member.bytes));
  else if (!present || present->richness() < unseal<Entry>(member.bytes).richness())
    cache.write(member.part, member.key, member.bytes);
  if (member.used_at == Time()) return;
  std::error_code anothers_file;
  std::filesystem::last_write_time(
      path, std::chrono::file_clock::from_sys(std::max(member.used_at, before ? modified_at(*before) : Time())),
      anothers_file);
}

/// A bundle is read twice, which a pipe does not allow.
File open_to_read_twice(const std::string& path) {
  File given =
      path == standard_stream ? File(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)) : File::must_open(path, O_RDONLY);
  if (!given) fail_errno("standard input");
  if (S_ISREG(given.status().st_mode)) return given;
  fcntl(given.descriptor(), F_SETFL, 0);
  const TemporaryFolder folder;
  File copy = File::must_open(folder.path() + "/bundle", O_RDWR | O_CREAT);
  std::string block(1 << 16, '\0');
  for (ssize_t size = 0; (size = read(given.descriptor(), block.data(), block.size())) != 0;) {
    if (size < 0) fail_errno(path);
    copy.write({block.data(), static_cast<size_t>(size)});
  }
  return copy;
}

Tally export_to(int descriptor, const CacheFolder& cache, const ExportFilter& filter, const KeyRing& keys) {
  Tally tally;
  const auto fill = [&](const MemberSink& sink) {
    if (!filter.devices_only) {
      std::set<std::string> headers;
      if (!filter.recipes_only) tally.entries = export_part(cache, Part::entries, filter, sink);
      tally.recipes = export_part(cache, Part::recipes, filter, [&](const BundleMember& member) {
        for (const FoundHeader& header :
             filter.recipes_only ? unseal<StoredRecipe>(member.bytes).recipe.files : std::vector<FoundHeader>())
          headers.insert(header.digest());
        sink(member);
      });
      if (tally.entries + tally.recipes == 0 && (!filter.application.empty() || filter.since != Time()))
        fail("nothing in {} matches --application and --max-age; `clkiln list` shows what is there", cache.root());
      tally.plans = export_part(cache, Part::plans, filter, sink);
      export_headers(cache, headers, sink);
    }
    tally.devices = export_devices(cache, sink);
  };
  write_bundle(descriptor, fill, keys);
  return tally;
}

void open_to_all(const std::string& path) {
  const auto status = status_of(path);
  if (status && chmod(path.c_str(), S_ISDIR(status->st_mode) ? 0755 : 0644) != 0) fail_errno(path);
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
  if (path == standard_stream) return export_to(STDOUT_FILENO, cache, filter, keys);
  if (const auto status = status_of(path); status && !S_ISREG(status->st_mode)) fail("{}: not a regular file", path);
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
  const auto mark_of = [](const BundleMember& member) { return member.key + digest(member.bytes); };
  std::map<Part, size_t> counts;
  std::set<std::string> checked;
  read_bundle(
      file, name, [&](const BundleMember& member) { ++counts[member.part], checked.insert(mark_of(member)); }, trusted);
  const Tally tally{counts[Part::entries], counts[Part::recipes], counts[Part::probes], counts[Part::plans]};
  if (rules.readable_by_all) umask(022);
  if (const std::string trouble = cache.prepare(); !trouble.empty()) fail("cache_dir: {}", trouble);
  const auto take = [&](const BundleMember& member) {
    if (!checked.contains(mark_of(member))) fail("the bundle has changed since it was checked");
    import_member(cache, member);
  };
  read_bundle(file, name, take, trusted);
  if (rules.max_size) keep_up(cache, *rules.max_size);
  if (!rules.readable_by_all) return tally;
  open_to_all(cache.root());
  for (const Part part : {Part::entries, Part::recipes}) open_to_all(cache, part);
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
        if (error.number != ESTALE) faulty(path, error);
      } catch (const Error& error) {
        faulty(path, error);
      }
    }
    return files.size();
  };
  return {check_all(Part::entries), check_all(Part::recipes)};
}

}  // namespace clkiln
