#include "runtime/cache/build_cache.h"

#include <algorithm>

#include "runtime/cache/journal/history.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/envelope.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"

namespace clkiln {

BuildCache::BuildCache(const Settings& settings, bool makes_folder)
    : settings_(settings),
      makes_folder_(makes_folder),
      folder_(settings.cache_dir),
      remote_(settings),
      run_journals_(split(variable(run_journals_variable), "\n")) {}

bool BuildCache::usable() {
  if (settings_.cache_dir.empty()) return false;
  const std::string trouble = makes_folder_ ? folder_.prepare() : folder_.distrust();
  if (!trouble.empty() && !warned_.exchange(true)) warn("cache_dir: " + trouble + "; builds are not stored");
  return trouble.empty();
}

Found BuildCache::find_in(const CacheFolder& folder, const CacheKey& key, Event& event) {
  const bool is_own = &folder == &folder_;
  try {
    return {read_entry(folder, key, is_own && settings_.mode == Mode::on)};
  } catch (const SystemError& error) {
    event.set_cause(Cause::unreadable_entry);
    event.add_error(error.what());
  } catch (const Error& error) {
    event.set_cause(Cause::damaged_entry);
    event.add_error(fmt::format("its entry in {} is damaged: {}", folder.root(), error.what()));
    if (is_own) discard(key);
  }
  return {.met_trouble = true};
}

Found BuildCache::find(const CacheKey& key, Event& event) {
  Found found = usable() ? find_in(folder_, key, event) : Found();
  for (const std::string& root : settings_.readonly_dirs) {
    if (found.entry) break;
    const CacheFolder folder(root);
    if (const std::string trouble = folder.distrust(); !trouble.empty()) {
      if (!exists(root)) continue;
      if (!warned_.exchange(true)) warn("readonly_dirs: " + trouble);
      event.add_error("readonly_dirs: " + trouble);
      continue;
    }
    Found there = find_in(folder, key, event);
    found = {std::move(there.entry), found.met_trouble || there.met_trouble};
    if (found.entry) event.add_reason("from " + root);
  }
  return found;
}

void BuildCache::discard(const CacheKey& key) {
  if (stores()) remove_entry(folder_, key);
}

Found BuildCache::fetch(const CacheKey& key, const CacheKey& first_key, Event& event) {
  Found found = settings_.remote.url.empty() ? Found() : remote_.fetch(key, event, first_key);
  if (!found.entry) return found;
  event.add_reason("from the remote");
  event.is_from_remote = true;
  return found;
}

std::optional<Entry> BuildCache::find_by_alias(const CacheKey& name) {
  std::optional<Entry> entry = usable() ? read_entry_by_alias(folder_, name, settings_.mode == Mode::on) : std::nullopt;
  return entry ? std::move(entry) : first_entry_by_alias(settings_.readonly_dirs, name);
}

std::optional<Entry> BuildCache::fetch_by_alias(const CacheKey& name, Event& event) {
  const std::optional<Alias> alias = settings_.remote.url.empty() ? std::nullopt : remote_.fetch_alias(name);
  std::optional<Entry> entry = alias && is_key(alias->key) ? fetch(alias->key, "", event).entry : std::nullopt;
  return entry && entry->has_alias(name) ? std::move(entry) : std::nullopt;
}

BuildCache::Stored BuildCache::store(const Entry& entry, Event& event) {
  try {
    if (entry.binary.empty()) fail("the driver gives no binary");
    check_binary(entry.binary);
    if (File::open(folder_.path(Part::entries, entry.key))) return Stored::already;
    write_entry(folder_, entry);
    return Stored::now;
  } catch (const Error& error) {
    event.add_error(fmt::format("storing failed: {}", error.what()));
    return Stored::never;
  }
}

std::vector<EarlierBuild> BuildCache::earlier_builds(const KeyInputs& key_inputs, bool may_ask_remote,
                                                     const Event& event) {
  const PastBuild build = PastBuild::of(event, key_inputs);
  Strings roots = settings_.cache_roots();
  std::ranges::reverse(roots);  // the latest builds are in the user's own
  std::vector<PastBuild> past;
  for (const std::string& root : roots) {
    const CacheFolder folder(root);
    if (folder.distrust().empty()) std::ranges::move(past_builds(folder, build), std::back_inserter(past));
  }
  std::vector<EarlierBuild> earlier = earlier_states(past, event, key_inputs);
  const auto has_same_source = [&](const EarlierBuild& one) {
    return one.key_inputs.digest(Fact::About::source) == key_inputs.digest(Fact::About::source);
  };
  if (!may_ask_remote || settings_.remote.url.empty() || std::ranges::any_of(earlier, has_same_source)) return earlier;
  std::ranges::move(earlier_states(remote_.fetch_past_builds(build, key_inputs), event, key_inputs),
                    std::back_inserter(earlier));
  return earlier;
}

bool BuildCache::needs_finisher(const Event& event) {
  if (!settings_.stores()) return false;
  const uint64_t size = folder_.gauge();
  if (size > settings_.max_size) return true;
  const bool has_anything_to_give = size > size_of_empty_cache;
  if (event.errors > 0 && event.outcome == Outcome::miss && has_anything_to_give) return true;  // a quota may be full
  if (has_looked_round_.exchange(true)) return false;
  if (has_anything_to_give && !Disk::holding(folder_.root()).has_room_for(0)) return true;
  return settings_.uploads() && !list_folder(folder_.path(Part::uploads)).empty();
}

bool BuildCache::note(const Event& event) {
  for (const std::string& path : run_journals_) {
    try {
      if (const File file = File::open(path, Access::append)) file.write(seal(event));
    } catch (const Error& error) {
      if (!warned_.exchange(true)) warn(fmt::format("the run's summary lacks builds: {}", error.what()));
    }
  }
  try {
    if (!settings_.log.empty() && !event.has_cause(Cause::late_code)) {
      const std::string line = fmt::format("clkiln: {}; options: {}\n", summary_of(event), printable(event.options));
      if (settings_.log == "-")
        write_standard_error(line);
      else
        append_to_file(settings_.log, line);
    }
  } catch (const Error& error) {
    if (!warned_.exchange(true)) warn(fmt::format("log: {}", error.what()));
  }
  try {
    if (settings_.mode == Mode::off || !usable()) return false;
    if (append_event(folder_, event)) return true;
  } catch (const Error&) {
    if (!may_write(folder_.root())) return false;  // a cache on a read-only or full disk still serves hits
  }
  return needs_finisher(event);
}

std::string summary_of(const Event& event) {
  return printable(fmt::format("{}: {} {}{}{} in {}{}{}", event.application, name_of(event.outcome),
                               name_of(event.step), event.label.empty() ? "" : " of ", event.label,
                               readable_time(event.duration), event.reason.empty() ? "" : ": ", event.reason));
}

}  // namespace clkiln
