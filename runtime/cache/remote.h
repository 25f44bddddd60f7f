// The application's side of a remote. The helper does the talking, and checks the signatures.
#pragma once

#include <atomic>

#include "runtime/cache/journal/history.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/plan.h"
#include "runtime/support/helper_pool.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct RemoteRequest {
  /// Without one, the helper tries the remote out.
  CacheKey key;
  /// Under this name the remote may have the keys that the application will ask for next.
  CacheKey name_of_keys;
  /// How long the application will wait.
  Duration patience{};
  CLKILN_FIELDS(key, name_of_keys, patience)
};

struct RemoteReply {
  /// Sealed, and signed by a trusted key. Empty on a miss.
  std::string entry;
  std::string trouble;
  /// The trouble is not with this entry alone, so asking again is of no use.
  bool lasting = false;
  /// The trouble is with the credentials.
  bool needs_user = false;
  /// For a miss that may be none.
  std::string remark;
  CLKILN_FIELDS(entry, trouble, lasting, needs_user, remark)
};

/// What a search for one entry has come to.
struct Found {
  std::optional<Entry> entry;
  /// A place that may have had it could not be used, or had a damaged one.
  bool met_trouble = false;
};

class Remote {
 public:
  explicit Remote(const Settings& settings);
  /// Any trouble is added to `event`. With the key of the run's first step, later entries come in one batch.
  Found fetch(const CacheKey& key, Event& event, const CacheKey& first_key = {});
  std::optional<Alias> fetch_alias(const CacheKey& name);
  /// The plan of a run that began with this program.
  std::optional<Plan> fetch_plan(const std::string& first_identity);
  /// The latest upload of this source, or else of this name. It takes nothing from the time that entries have.
  std::vector<PastBuild> fetch_past_builds(const PastBuild& build, const KeyInputs& key_inputs);
  /// Reads, and writes if the settings upload. Returns a remark, if there is one.
  std::string try_out(Event& event) { return ask({}, microseconds_left_, event).entry; }

 private:
  RemoteReply ask(RemoteRequest request, std::atomic<int64_t>& microseconds_left, Event& event);
  template <typename SomeRecord>
  std::optional<SomeRecord> fetch_record(const CacheKey& name, std::atomic<int64_t>& microseconds_left);

  const Settings& settings_;
  HelperPool helpers_;
  /// Of remote_timeout.
  std::atomic<int64_t> microseconds_left_;
  std::atomic<int64_t> microseconds_left_to_explain_;
};

}  // namespace clkiln
