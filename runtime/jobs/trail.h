// The steps of one run of an application, as it takes them. The finisher follows the trail in order to guess the next
// ones, and makes a plan of it if the application ends without doing so.
#pragma once

#include <set>

#include "runtime/jobs/spool.h"
#include "runtime/support/os/fork_safety.h"
#include "runtime/support/os/this_process.h"

namespace clkiln {

struct TrailRecord {
  static constexpr std::string_view kind = "STEP";
  /// A guess is the finisher's note of an entry that it had built.
  enum class What : uint8_t { start, hit, miss, guess, end };

  What what = What::start;
  CacheKey key;
  std::string identity;
  /// Only the options and the folder. The first miss of a source that no plan is known to hold has that too.
  Recipe asked;
  /// At the start the application's, and for a miss or a guess the program's.
  std::string name;

  // For a miss: what a guess takes.
  /// The identity of each.
  Strings devices;
  std::vector<DeviceDescription> descriptions;
  Environment environment;
  /// How many guesses may run at once.
  uint32_t width = 0;
  /// By which a plan is found if the source has been edited.
  std::string lasting_identity;

  // For the start.
  Origin origin;
  Destination destination;
  bool may_be_uploaded = false;
  /// See Owner.
  std::string program;
  /// For a hit.
  bool was_built_ahead = false;
  CLKILN_FIELDS(what, key, identity, asked, name, devices, environment, width, origin, destination, may_be_uploaded,
                was_built_ahead, program, descriptions, lasting_identity)

  /// Of the start.
  Owner owner() const { return {name, program}; }
};

/// The application's side. A run that only hits writes nothing, unless it has no plan yet.
class Trail {
 public:
  Trail(const Settings& settings, const Spool& spool) : settings_(settings), spool_(spool) {}

  /// The name of this process's run.
  std::string name();
  /// Whether this process has taken a step with that key.
  bool holds(const CacheKey& key);
  /// That of the first step, or else `key`.
  CacheKey first_key_or(const CacheKey& key);

  void add_hit(const CacheKey& key, const KeyInputs& key_inputs, const Recipe& recipe, bool was_built_ahead);
  /// Comes before the compile, so that guesses run beside it.
  void add_miss(const CacheKey& key, const Event& event, const KeyInputs& key_inputs, const Recipe& recipe,
                const Driver& driver, std::vector<DeviceDescription> devices, unsigned width);
  /// Makes the plan.
  void end() noexcept;

 private:
  bool has_lead(const std::string& identity) const;
  /// Here or on the remote.
  bool may_have_lead(const std::string& identity) const;

  /// These need the lock.
  void forget_parents_run();
  [[nodiscard]] bool add(TrailRecord record);
  void write();
  TrailRecord start_record() const;
  std::vector<TrailRecord> take_all_records();

  const Settings& settings_;
  const Spool& spool_;
  Mutex mutex_;
  ForkDetector fork_;
  std::string name_;
  CacheKey first_key_;
  std::set<CacheKey> keys_;
  /// The identities of the sources that it holds.
  std::set<std::string> sources_;
  std::vector<TrailRecord> unwritten_;
  bool has_file_ = false;
};

}  // namespace clkiln
