#include "runtime/pipeline/looking_up.h"

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/store/taking.h"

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

std::string words_for_edit(const KeyInputs& ours, const Entry& entry) {
  const auto differs = [&](Fact::About about) { return ours.digest(about) != entry.key_inputs.digest(about); };
  Strings edits;
  if (entry.withheld.empty() && differs(Fact::About::source)) edits.emplace_back("comments or layout in the source");
  if (entry.withheld.empty() && (differs(Fact::About::header) || differs(Fact::About::embedded_header)))
    edits.emplace_back("comments or layout in a header");
  if (differs(Fact::About::option)) edits.emplace_back("the order or spelling of -D");
  return std::string(harmless_edit_words) + (edits.empty() ? "comments or layout" : join(edits, ", and "));
}

}  // namespace

std::optional<Entry> look_up(Runtime& runtime, const KeyedRequest& keyed, size_t index, std::optional<Claim>& claim,
                             Event& event) {
  const BuildRequest& request = keyed.request;
  const CacheKey& key = keyed.keys[index];
  BuildCache& cache = runtime.cache;
  const CacheKey first_key = request.is<ApplicationStep>() ? runtime.trail.first_key_or(key) : "";
  std::optional<Entry> entry = cache.find(key, event);
  const CacheKey normal_key = entry || event.errors > 0 ? "" : keyed.normal_key(index);
  if (!normal_key.empty()) entry = cache.find_by_alias(normal_key);
  if (!entry && !claim && keyed.stores && !request.is_awaited())
    entry = claim_or_wait(runtime, request, key, claim, event);
  const bool is_fetched = !entry && keyed.policy.uses_remote;
  if (is_fetched) entry = cache.fetch(key, first_key, event);
  if (is_fetched && !entry && !normal_key.empty() && event.errors == 0) entry = cache.fetch_by_alias(normal_key, event);
  if (!entry) return std::nullopt;

  const auto own_inputs = [&] { return keyed.inputs->on(request->devices[index]); };
  if (entry->key != key) event.add_reason(words_for_edit(own_inputs(), *entry));
  if (is_fetched || (entry->key == key && !entry->withheld.empty())) give_own_inputs(*entry, own_inputs());
  give_own_options(*entry, request->recipe, request.row());
  if (is_fetched && keyed.stores) cache.store(*entry, event);
  return entry;
}

}  // namespace clkiln
