// The cache as one build sees it: the user's folder, those that are only read, and the settings that govern them.
// Trouble with a file never leaves this class; it is added to the build's event.
#pragma once

#include <atomic>

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/key/explanation.h"
#include "runtime/cache/remote.h"
#include "runtime/cache/store/entry.h"
#include "runtime/support/settings.h"

namespace clkiln {

class BuildCache {
 public:
  /// Without `makes_folder`, a cache that was deleted stays deleted.
  BuildCache(const Settings& settings, bool makes_folder);

  const CacheFolder& folder() const { return folder_; }

  /// Whether the user's folder can be used now. If not, says why on standard error, once.
  bool usable();
  bool stores() { return settings_.stores() && usable(); }

  Found find(const CacheKey& key, Event& event);
  /// Asks the remote, if there is one. `first_key` is that of the run's first step.
  Found fetch(const CacheKey& key, const CacheKey& first_key, Event& event);
  /// The same two for an entry's other names.
  std::optional<Entry> find_by_alias(const CacheKey& name);
  std::optional<Entry> fetch_by_alias(const CacheKey& name, Event& event);
  void discard(const CacheKey& key);
  /// It leaves an entry alone that another process has stored meanwhile.
  enum class Stored { now, already, never };
  Stored store(const Entry& entry, Event& event);

  /// Those that the build of `event` can be a later state of, oldest first.
  std::vector<EarlierBuild> earlier_builds(const KeyInputs& key_inputs, bool may_ask_remote, const Event& event);
  /// Adds `event` to the journal, and to the log if there is one. Returns whether the folder needs upkeep, or has
  /// uploads that another process has left.
  bool note(const Event& event);

 private:
  Found find_in(const CacheFolder& folder, const CacheKey& key, Event& event);
  bool needs_finisher(const Event& event);

  const Settings& settings_;
  const bool makes_folder_;
  const CacheFolder folder_;
  Remote remote_;
  const Strings run_journals_;
  std::atomic<bool> warned_ = false;
  std::atomic<bool> has_looked_round_ = false;
};

/// The line that the log and `clkiln explain` show.
std::string summary_of(const Event& event);

}  // namespace clkiln
