#include "runtime/pipeline/looking_up.h"

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/store/taking.h"

namespace clkiln {
namespace {

/// Returns whether another process has held it meanwhile.
bool take_claim(Runtime& runtime, const BuildRequest& request, const CacheKey& key, Search& search, Event& event) {
  const bool gives_way = request.is<GuessedStep>() && request.as<GuessedStep>()->gives_way;
  const Stopwatch waiting;
  search.claim.emplace(runtime.cache.folder(), key, gives_way ? 0s : runtime.settings.claim_timeout);
  const bool has_waited = search.claim->waited();
  if (gives_way && (has_waited || runtime.spool.holds(key))) throw Bypass("another process is building it");
  if (!has_waited) return false;
  search.has_waited = true;
  event.waited += waiting.elapsed();
  event.add_reason(fmt::format("waited for another process that was building it ({})", readable_time(event.waited)));
  return true;
}

/// In the user's cache and those that are only read.
Found find_here(Runtime& runtime, const KeyedRequest& keyed, size_t index, Search& search, Event& event) {
  BuildCache& cache = runtime.cache;
  const CacheKey& key = keyed.keys[index];
  Found found = cache.find(key, event);
  const CacheKey normal_key = found.entry || found.met_trouble ? "" : keyed.normal_key(index);
  if (!normal_key.empty()) found.entry = cache.find_by_alias(normal_key);
  if (found.entry || search.claim || !keyed.stores || keyed.request.is_awaited()) return found;

  const bool has_waited = take_claim(runtime, keyed.request, key, search, event);
  cache.folder().look_again(Part::entries, key);
  const bool may_be_new = (has_waited || !found.met_trouble) && exists(cache.folder().path(Part::entries, key));
  return may_be_new ? cache.find(key, event) : found;
}

std::optional<Entry> fetch_from_remote(BuildCache& cache, const KeyedRequest& keyed, size_t index,
                                       const CacheKey& first_key, bool tries_normal_form, Event& event) {
  Found found = cache.fetch(keyed.keys[index], first_key, event);
  const CacheKey normal_key = found.entry || found.met_trouble || !tries_normal_form ? "" : keyed.normal_key(index);
  return normal_key.empty() ? std::move(found.entry) : cache.fetch_by_alias(normal_key, event);
}

std::string words_for_edit(const KeyInputs& ours, const Entry& entry) {
  const auto differs = [&](Fact::About about) { return ours.digest(about) != entry.key_inputs.digest(about); };
  Strings edits;
  if (entry.withheld.empty() && differs(Fact::About::source)) edits.emplace_back("comments or layout in the source");
  if (entry.withheld.empty() && (differs(Fact::About::header) || differs(Fact::About::embedded_header)))
    edits.emplace_back("comments or layout in a header");
  if (differs(Fact::About::option)) edits.emplace_back("the order or spelling of -D");
  return "a harmless edit: " + (edits.empty() ? "comments or layout" : join(edits, ", and "));
}

}  // namespace

std::optional<Entry> look_up(Runtime& runtime, const KeyedRequest& keyed, size_t index, Search& search, Event& event) {
  const BuildRequest& request = keyed.request;
  const CacheKey& key = keyed.keys[index];
  const CacheKey first_key = request.is<ApplicationStep>() ? runtime.trail.first_key_or(key) : "";
  auto [entry, met_trouble] = find_here(runtime, keyed, index, search, event);
  const bool is_fetched = !entry && keyed.policy.uses_remote;
  if (is_fetched) entry = fetch_from_remote(runtime.cache, keyed, index, first_key, !met_trouble, event);
  if (!entry) return std::nullopt;

  const auto own_inputs = [&] { return keyed.inputs->on(request->devices[index]); };
  event.follows_harmless_edit = entry->key != key;
  if (event.follows_harmless_edit) event.add_reason(words_for_edit(own_inputs(), *entry));
  if (is_fetched || (entry->key == key && !entry->withheld.empty())) give_own_inputs(*entry, own_inputs());
  give_own_options(*entry, request->recipe, request.row());
  if (is_fetched && keyed.stores) runtime.cache.store(*entry, event);
  return std::move(entry);
}

}  // namespace clkiln
