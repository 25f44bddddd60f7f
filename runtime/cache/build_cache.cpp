#include "runtime/cache/build_cache.h"

#include "runtime/cache/explanation.h"
#include "runtime/cache/history.h"
#include "runtime/cache/kept_headers.h"
#include "runtime/cache/spool.h"
#include "runtime/cache/store.h"
#include "runtime/support/system.h"

namespace clkiln {

bool BuildCache::usable() {
  if (settings_.cache_dir.empty()) return false;
  const std::string trouble = folder_.prepare();
  if (!trouble.empty() && !warned_.exchange(true)) warn("cache_dir: " + trouble + "; builds are not stored");
  return trouble.empty();
}

std::optional<Entry> BuildCache::find(const std::string& key, Event& event) {
  const auto look_in = [&](const CacheFolder& folder, bool ours) -> std::optional<Entry> {
    try {
      return read_entry(folder, key, ours && settings_.mode == Mode::on);
    } catch (const Error& error) {
      event.cause = "a damaged entry";
      event.add_error(fmt::format("its entry in {} is damaged: {}", folder.root(), error.what()));
      if (ours) discard(key);
      return std::nullopt;
    }
  };
  std::optional<Entry> entry = usable() ? look_in(folder_, true) : std::nullopt;
  for (const std::string& root : settings_.readonly_dirs) {
    if (entry) break;
    const CacheFolder folder(root);
    if (const std::string trouble = folder.distrust(); !trouble.empty()) {
      if (exists(root) && !warned_.exchange(true)) warn("readonly_dirs: " + trouble);
    } else if ((entry = look_in(folder, false))) {
      event.add_reason("from " + root);
    }
  }
  return entry;
}

void BuildCache::discard(const std::string& key) {
  if (stores()) remove_entry(folder_, key);
}

void BuildCache::reject(const Entry& entry, const std::string& application) {
  discard(entry.key);
  Event event{now_microseconds(), application, entry.label, entry.device, entry.step, Outcome::background};
  event.add_error("the stored binary did not make a kernel, so its entry was dropped and the source was built");
  note(event);
}

std::optional<Entry> BuildCache::fetch(const std::string& key, const Recipe& recipe, Event& event) {
  std::optional<Entry> entry = settings_.remote.empty() ? std::nullopt : remote_.fetch(key, event);
  if (entry) event.add_reason("from the remote");
  if (entry && stores()) keep(*entry, recipe, event);
  return entry;
}

bool BuildCache::keep(const Entry& entry, const Recipe& recipe, Event& event) {
  try {
    if (entry.binary.empty()) fail("the driver gives no binary");
    write_entry(folder_, entry);
    if (!recipe.digest.empty()) write_recipe(folder_, entry, recipe);
    keep_headers(folder_, recipe);
    if (may_exceed(folder_, settings_.max_size)) wake_finisher(folder_);
    return true;
  } catch (const Error& error) {
    event.add_error(fmt::format("storing failed: {}", error.what()));
    return false;
  }
}

void BuildCache::store(const Entry& entry, const Recipe& recipe, Event& event) {
  if (!keep(entry, recipe, event) || !settings_.uploads()) return;
  try {
    folder_.write(folder_.path("uploads", entry.key), "");
    wake_finisher(folder_);
  } catch (const Error& error) {
    event.add_error(fmt::format("it will not be uploaded: {}", error.what()));
  }
}

void BuildCache::defer(const Job& job, Event& event) {
  try {
    keep_headers(folder_, job.recipe);
    spool_job(folder_, job);
  } catch (const Error& error) {
    event.add_error(fmt::format("storing failed: {}", error.what()));
  }
}

void BuildCache::explain_miss(const Manifest& manifest, bool succeeded, Event& event) {
  const std::string name =
      fmt::format("{} {}", name_of(event.step), event.label.empty() ? event.application : event.label);
  const bool usable_now = usable();
  if (event.cause.empty()) {
    auto explanation =
        explain_difference(manifest, usable_now ? earlier_builds(folder_, name) : std::vector<Manifest>());
    if (!explanation) {
      explanation =
          exists(job_path(folder_, event.key))
              ? Explanation{"not stored yet", "the worker has not stored the last build yet (see clkiln flush)"}
              : Explanation{"its entry is gone", "its entry was evicted, cleared or never stored"};
    }
    event.cause = explanation->cause;
    event.add_reason(explanation->reason);
  }
  if (succeeded && stores()) remember_build(folder_, name, manifest);
}

void BuildCache::note(const Event& event) {
  try {
    if (!settings_.log.empty()) {
      const std::string line = fmt::format("clkiln: {}; options: {}\n", summary_of(event), printable(event.options));
      settings_.log == "-" ? write_standard_error(line) : void(append_to_file(settings_.log, line));
    }
  } catch (const Error& error) {
    if (!warned_.exchange(true)) warn(fmt::format("log: {}", error.what()));
  }
  try {
    if (settings_.mode != Mode::off && usable() && append_event(folder_, event)) wake_finisher(folder_);
  } catch (const Error&) {
    return;  // a cache on a read-only or full disk still serves hits
  }
}

std::string summary_of(const Event& event) {
  return printable(fmt::format("{}: {} {}{}{} in {}{}{}", event.application, name_of(event.outcome),
                               name_of(event.step), event.label.empty() ? "" : " of ", event.label,
                               readable_time(event.microseconds), event.reason.empty() ? "" : ": ", event.reason));
}

}  // namespace clkiln
