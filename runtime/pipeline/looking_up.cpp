#include "runtime/pipeline/looking_up.h"

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/withholding.h"

namespace clkiln {
namespace {

std::optional<Entry> claim_or_wait(Runtime& runtime, const BuildRequest& request, const CacheKey& key,
                                   std::optional<Claim>& claim, Event& event) {
  const CacheFolder& folder = runtime.cache.folder();
  const bool gives_way = request.is<GuessedStep>() && request.as<GuessedStep>()->gives_way;
  const Stopwatch waiting;
  claim.emplace(folder, key, gives_way ? 0s : runtime.settings.claim_timeout);
  const bool waited = claim->waited();
  if (gives_way && (waited || runtime.spool.holds(key))) throw Bypass("another process is building it");
  folder.look_again(Part::entries, key);
  if (waited) {
    event.waited += waiting.elapsed();
    event.add_reason(fmt::format("waited for another process that was building it ({})", readable_time(event.waited)));
  }
  const bool is_known_to_be_bad = event.errors > 0 && !waited;
  if (is_known_to_be_bad || !exists(folder.path(Part::entries, key))) return std::nullopt;
  return runtime.cache.find(key, event);
}

/// An entry that came from elsewhere, or was only a guess, becomes that of the first request that uses it.
void make_own(Runtime& runtime, const KeyedRequest& keyed, Entry& entry, Event& event) {
  const bool was_guess = entry.sharing == Sharing::undecided;
  if (was_guess) entry.application = event.application;
  if (was_guess && are_of_one_run(entry.ahead_of, event.run)) event.cause = built_ahead_cause;
  if (was_guess && entry.ahead_of.empty()) entry.made_in = event.run;  // a worker has compiled it for this thread
  if (entry.sharing != Sharing::refused) entry.sharing = keyed.sharing;
  if (!keyed.stores) return;
  if (was_guess)
    runtime.store(entry, keyed.request->recipe, event);
  else
    runtime.cache.store(entry, keyed.request->recipe, event);
}

std::string words_for_edit(const KeyInputs& ours, const Entry& entry) {
  const auto differs = [&](Fact::About about) { return ours.digest(about) != entry.key_inputs.digest(about); };
  Strings edits;
  if (entry.withheld.empty() && differs(Fact::About::source)) edits.emplace_back("comments or layout in the source");
  if (entry.withheld.empty() && (differs(Fact::About::header) || differs(Fact::About::embedded_header)))
    edits.emplace_back("comments or layout in a header");
  if (differs(Fact::About::option)) edits.emplace_back("the order or spelling of -D");
  return std::string(harmless_edit_words) + (edits.empty() ? "comments or layout" : join(edits, ", and "));
}

/// For `verify --rebuild`, which alone lacks it if this fails.
void note_variant(Runtime& runtime, const KeyedRequest& keyed, const KeyInputs& ours, const Entry& entry,
                  const Event& event) {
  try {
    keep_variant(runtime.cache.folder(), entry,
                 {keyed.request->recipe, ours, event.application, event.time, keyed.sharing});
  } catch (const Error&) {
    return;
  }
}

void move_to_our_key(Runtime& runtime, const KeyedRequest& keyed, size_t index, const KeyInputs& ours, Entry& entry,
                     Event& event) {
  const CacheKey old_key = std::exchange(entry.key, keyed.keys[index]);
  entry.key_inputs = ours;
  entry.withheld.clear();
  entry.blinded_inputs = {};
  const uint64_t errors = event.errors;
  make_own(runtime, keyed, entry, event);
  if (keyed.stores && event.errors == errors) runtime.cache.discard(old_key);
}

/// For an entry that another build with the same normal form has made. One that has no owner here yet takes our key.
void take_after_harmless_edit(Runtime& runtime, const KeyedRequest& keyed, size_t index, bool is_fetched, Entry& entry,
                              Event& event) {
  const KeyInputs ours = keyed.inputs->on(keyed.request->devices[index]);
  event.add_reason(words_for_edit(ours, entry));
  if (keyed.sharing == Sharing::undecided && !is_fetched) return;
  if (is_fetched || !entry.withheld.empty() || entry.sharing == Sharing::undecided)
    move_to_our_key(runtime, keyed, index, ours, entry, event);
  else if (keyed.stores)
    note_variant(runtime, keyed, ours, entry, event);
}

}  // namespace

Record look_up(Runtime& runtime, const KeyedRequest& keyed, size_t index, std::optional<Claim>& claim, Event& event) {
  const BuildRequest& request = keyed.request;
  const CacheKey& key = keyed.keys[index];
  BuildCache& cache = runtime.cache;
  const CacheKey first_key = request.is<ApplicationStep>() ? runtime.trail.first_key_or(key) : "";
  std::optional<Entry> entry = cache.find(key, event);
  const CacheKey normal_key = entry || event.errors > 0 ? "" : keyed.normal_key(index);
  if (!normal_key.empty()) entry = cache.find_by_alias(normal_key);
  if (!entry && !claim && keyed.stores) entry = claim_or_wait(runtime, request, key, claim, event);
  if (!entry && !keyed.policy.uses_remote) return nullptr;
  const bool is_fetched = !entry;
  if (is_fetched) entry = cache.fetch(key, first_key, event);
  if (!entry && !normal_key.empty() && event.errors == 0) entry = cache.fetch_by_alias(normal_key, event);
  if (!entry) return nullptr;
  if (entry->key != key) {
    take_after_harmless_edit(runtime, keyed, index, is_fetched, *entry, event);
    return std::make_shared<Entry>(std::move(*entry));
  }
  const bool is_withheld = !entry->withheld.empty();
  if (is_withheld) restore_withheld(*entry, keyed.inputs->on(request->devices[index]));
  const bool lacks_owner = is_withheld || entry->sharing == Sharing::undecided;
  // It is older than the rule. Code that launches add to it would be uploaded.
  const bool must_stay_now =
      !keyed.policy.uses_remote && runtime.settings.uploads() && entry->sharing == Sharing::allowed;
  if (is_fetched || must_stay_now || (lacks_owner && keyed.sharing != Sharing::undecided))
    make_own(runtime, keyed, *entry, event);
  return std::make_shared<Entry>(std::move(*entry));
}

}  // namespace clkiln
