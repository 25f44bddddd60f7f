#include "tools/command/advice.h"

#include <algorithm>
#include <functional>
#include <map>

#include <array>
#include "runtime/model/labels.h"
#include "runtime/support/os/system.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {
namespace {

struct Share {
  Duration time{};
  /// Null if no event has any.
  const Event* longest = nullptr;
};

Share share_of(const std::vector<Event>& events, const std::function<bool(const Event&)>& counts) {
  Share share;
  for (const Event& event : events) {
    if (!counts(event)) continue;
    share.time += event.duration;
    if (share.longest == nullptr || event.duration > share.longest->duration) share.longest = &event;
  }
  return share;
}

Advice about_own_cache(const std::vector<Event>& run) {
  const Share share = share_of(run, [](const Event& event) {
    const std::string& assignment = event.switch_against_query;
    return !assignment.empty() && variable(std::string(variable_name(assignment))).empty();
  });
  if (share.longest == nullptr) return {};
  return {share.time,
          fmt::format(
              "{} went into the application's own kernel cache, which clkiln makes needless. Turn it off with `{}`.",
              readable_time(share.time), share.longest->switch_against_query)};
}

Advice about_warnings(const std::vector<Event>& builds) {
  const Share share = share_of(builds, [](const Event& event) { return event.has_costly_warning; });
  if (share.longest == nullptr) return {};
  return {share.time,
          fmt::format("{} went into programs with a compiler warning, such as {}. Even an edit to a comment compiles "
                      "those again, so mend it. `CLKILN_REPORT_DIR=warnings` saves the warnings in that folder.",
                      readable_time(share.time), share.longest->label)};
}

/// For each application and label, how often its source has changed since it last hit.
std::map<std::pair<std::string, std::string>, int> changes_since_hit(const std::vector<Event>& journal) {
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const Event& event : journal) {
    int& count = counts[{event.application, lasting_part_of(event.label)}];
    if (event.outcome == Outcome::hit) count = 0;
    if (event.outcome == Outcome::miss && event.has_cause(Cause::source_changed)) ++count;
  }
  return counts;
}

Advice about_restless_sources(const std::vector<Event>& builds, const std::vector<Event>& journal) {
  constexpr int too_many_for_edits = 3;
  auto counts = changes_since_hit(journal);
  const Share share = share_of(builds, [&](const Event& event) {
    return event.has_cause(Cause::source_changed) &&
           counts[{event.application, lasting_part_of(event.label)}] >= too_many_for_edits;
  });
  if (share.longest == nullptr) return {};
  return {share.time, fmt::format("{} went into sources that keep changing, such as {}. If a date or a random name "
                                  "is in one, take that out. `clkiln explain` leads to the difference.",
                                  readable_time(share.time), share.longest->label)};
}

Advice about_driver(const std::vector<Event>& builds, Cause cause, std::string_view cure) {
  const Share share = share_of(builds, [&](const Event& event) { return event.has_cause(cause); });
  if (share.longest == nullptr) return {};
  return {share.time, fmt::format("{} went into builds for {}, whose driver is not cached. {}",
                                  readable_time(share.time), share.longest->device, cure)};
}

}  // namespace

std::optional<Advice> advice_for(const std::vector<Event>& run, const std::vector<Event>& journal) {
  constexpr Duration noticeable = 100ms;
  const std::vector<Event> builds = with_late_compiles_in_builds(run);
  const std::array all{
      about_own_cache(run), about_warnings(run), about_restless_sources(builds, journal),
      about_driver(builds, Cause::untried_driver, "Run `clkiln doctor` once, which checks it and turns that on."),
      about_driver(builds, Cause::unknown_driver,
                   "If `clkiln audit` and `clkiln compare` pass on it, set `CLKILN_UNKNOWN_DRIVERS=on`.")};
  const Advice& best = *std::ranges::max_element(all, {}, &Advice::cost);
  return best.cost >= noticeable ? std::optional(best) : std::nullopt;
}

}  // namespace clkiln
