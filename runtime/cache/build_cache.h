// The cache as one build sees it: the user's folder, those that are only read, and the settings that govern them.
// Trouble never leaves this class; it is added to the build's event.
#pragma once

#include <atomic>

#include "runtime/cache/entry.h"
#include "runtime/cache/folder.h"
#include "runtime/cache/journal.h"
#include "runtime/cache/remote.h"
#include "runtime/cache/spool.h"
#include "runtime/support/settings.h"

namespace clkiln {

class BuildCache {
 public:
  explicit BuildCache(const Settings& settings) : settings_(settings), folder_(settings.cache_dir), remote_(settings) {}

  const CacheFolder& folder() const { return folder_; }

  /// Whether the user's folder can be used now. If not, says why on standard error, once.
  bool usable();
  bool stores() { return (settings_.mode == Mode::on || settings_.mode == Mode::refresh) && usable(); }

  std::optional<Entry> find(const std::string& key, Event& event);
  /// Asks the remote, if there is one, and keeps what it gives.
  std::optional<Entry> fetch(const std::string& key, const Recipe& recipe, Event& event);
  void discard(const std::string& key);
  /// Discards an entry that turned out to be useless after it had been served, and says so in the journal.
  void reject(const Entry& entry, const std::string& application);
  void store(const Entry& entry, const Recipe& recipe, Event& event);
  /// Leaves work to the finisher.
  void defer(const Job& job, Event& event);

  /// Says in `event` how this build differs from earlier ones, and remembers it for later ones if it `succeeded`.
  void explain_miss(const Manifest& manifest, bool succeeded, Event& event);
  /// Adds `event` to the journal, and to the log if there is one.
  void note(const Event& event);

 private:
  bool keep(const Entry& entry, const Recipe& recipe, Event& event);

  const Settings& settings_;
  const CacheFolder folder_;
  Remote remote_;
  std::atomic<bool> warned_ = false;
};

/// The line that the log and `clkiln explain` show.
std::string summary_of(const Event& event);

}  // namespace clkiln
