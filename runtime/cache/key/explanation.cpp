#include "runtime/cache/key/explanation.h"

#include <algorithm>
#include <map>
#include <set>

namespace clkiln {
namespace {

using About = Fact::About;

/// Either side is null if the fact exists on the other side only.
struct Change {
  const Fact* now = nullptr;
  const Fact* before = nullptr;
  const Fact& any() const { return now != nullptr ? *now : *before; }
};

/// What pairs a fact with its earlier self: `-DN=3` with `-D N=2`.
std::string subject_of(const Fact& fact) {
  return fact.about == About::option ? replace_all(fact.value.substr(0, fact.value.find('=')), " ", "") : fact.name;
}

std::vector<Change> changes_between(const KeyInputs& now, const KeyInputs& before) {
  std::map<std::pair<About, std::string>, std::pair<std::vector<const Fact*>, std::vector<const Fact*>>> subjects;
  for (const Fact& fact : now.facts) subjects[{fact.about, subject_of(fact)}].first.push_back(&fact);
  for (const Fact& fact : before.facts) subjects[{fact.about, subject_of(fact)}].second.push_back(&fact);
  std::vector<Change> changes;
  for (auto& [subject, sides] : subjects) {
    auto& [ours, theirs] = sides;
    std::erase_if(ours, [&theirs = theirs](const Fact* fact) {
      const auto same = std::ranges::find(theirs, fact->value, &Fact::value);
      if (same == theirs.end()) return false;
      theirs.erase(same);
      return true;
    });
    for (size_t i = 0; i < std::max(ours.size(), theirs.size()); ++i) {
      changes.push_back({i < ours.size() ? ours[i] : nullptr, i < theirs.size() ? theirs[i] : nullptr});
    }
  }
  return changes;
}

std::string with_state(const Change& change, const std::string& subject, std::string_view came, std::string_view went) {
  return fmt::format("{} {}", subject, change.before == nullptr ? came : change.now == nullptr ? went : "changed");
}

/// Some facts stand among the options without being any that the application gave.
bool stands_for_null(const Fact& fact) { return fact.about == About::option && fact.value == "null"; }

std::string option_in_words(const Change& change) {
  const Fact& fact = change.any();
  if (stands_for_null(fact))
    return change.now != nullptr ? "the options are NULL, and were an empty string"
                                 : "the options are an empty string, and were NULL";
  if (fact.name == "internal" && fact.value == "igc")
    return change.now != nullptr ? "the vendor's compiler is called for it now, and may differ from the driver"
                                 : "the driver compiles it now, in place of a call of the vendor's compiler";
  const std::string subject = (fact.name == "internal" ? "clkiln's own option " : "option ") + fact.shown;
  return change.now != nullptr && change.before != nullptr ? fmt::format("{} was {}", subject, change.before->shown)
                                                           : with_state(change, subject, "was added", "was removed");
}

std::string variable_in_words(const Change& change) {
  const Fact& fact = change.any();
  if (!is_named_variable(fact.name.substr(0, fact.name.find(' '))))
    return with_state(change, fact.name, "was set", "is no longer set");
  if (change.now != nullptr && change.before != nullptr)
    return fmt::format("{}={} was {}", fact.name, fact.value, change.before->value);
  return with_state(change, fact.name + "=" + fact.value, "was set", "is no longer set");
}

Explanation put_in_words(const Change& change) {
  const Fact& fact = change.any();
  const bool both = change.now != nullptr && change.before != nullptr;
  switch (fact.about) {
    case About::step:
      return {Cause::other_step, "it is another kind of build"};
    case About::source:
      return {Cause::source_changed, "the source changed"};
    case About::constant:
      return {Cause::constant_changed,
              with_state(change, "specialisation constant " + fact.name, "was set", "is not set")};
    case About::embedded_header:
      return {Cause::header_changed, with_state(change, "embedded header " + fact.name, "is new", "is gone")};
    case About::input:
      return {Cause::input_changed, with_state(change, "input " + fact.name + " of the link", "is new", "is gone")};
    case About::option:
      return {Cause::option_changed, option_in_words(change)};
    case About::header:
      return {Cause::header_changed,
              with_state(change, fact.shown.substr(fact.shown.starts_with("./") ? 2 : 0), "is new", "is gone")};
    case About::path:
      return {Cause::path_changed, fact.shown + " changed, and can reach the code"};
    case About::variable:
      return {Cause::environment_changed, variable_in_words(change)};
    case About::layers:
      return {Cause::other_layer, with_state(change, "a layer below clkiln", "is new", "is gone")};
    case About::config_file:
      return {Cause::environment_changed, with_state(change, fact.name, "is new", "is gone")};
    case About::driver:
      return {Cause::driver_changed, both ? "the driver was updated" : "it is another driver"};
    case About::rules:
      return {Cause::clkiln_changed, "clkiln was updated, and does not trust the entries of the earlier release"};
    default:
      return {Cause::other_device, both && fact.shown != change.before->shown
                                       ? fmt::format("the device is {}, was {}", fact.shown, change.before->shown)
                                       : "the device's properties changed"};
  }
}

/// A build of the same source on the same device is nearer than any other.
size_t distance_of(const std::vector<Change>& changes) {
  size_t distance = 0;
  for (const Change& change : changes) {
    const About about = change.any().about;
    distance += about == About::source || about == About::step ? 100'000 : about == About::device ? 1000 : 1;
  }
  return distance;
}

/// `debug` puts a line in front of the source, and adds options.
std::optional<Explanation> change_of_debugging(const KeyInputs& now, const KeyInputs& before) {
  const auto is_with_debug = [](const KeyInputs& one, const KeyInputs& plain) {
    return one.source_without_debug() == plain.value_of(About::source) && plain.source_without_debug().empty();
  };
  if (!now.has(About::source)) return std::nullopt;
  if (is_with_debug(now, before)) return Explanation{Cause::debug_switched, "debug was turned on"};
  if (is_with_debug(before, now)) return Explanation{Cause::debug_switched, "debug was turned off"};
  return std::nullopt;
}

}  // namespace

std::string count_of_further_changes(size_t count) { return fmt::format("and {} more changes", count); }

std::optional<Explanation> explain_difference(const KeyInputs& now, const std::vector<EarlierBuild>& earlier) {
  if (earlier.empty()) return Explanation{Cause::first_build, "first build of this program"};
  const std::string key = now.digest();
  std::optional<std::vector<Change>> nearest;
  const EarlierBuild* nearest_build = nullptr;
  for (const EarlierBuild& before : earlier) {
    if (before.key == key) return std::nullopt;
    std::vector<Change> changes = changes_between(now, before.key_inputs);
    if (nearest && distance_of(changes) > distance_of(*nearest)) continue;
    nearest = std::move(changes);
    nearest_build = &before;
  }
  if (auto debugging = change_of_debugging(now, nearest_build->key_inputs)) return debugging;
  if (nearest->empty()) return Explanation{Cause::option_changed, "the same options or headers come in another order"};
  const auto changed = [&](About about) {
    return std::ranges::any_of(*nearest, [&](const Change& c) { return c.any().about == about; });
  };
  if (changed(About::rules))  // they shape all the other facts
    std::erase_if(*nearest, [](const Change& change) { return change.any().about != About::rules; });
  if (changed(About::driver)) {  // its devices' answers and its variables change with it
    std::erase_if(*nearest, [](const Change& change) {
      const About about = change.any().about;
      const bool is_hashed_anew = about == About::variable && change.now != nullptr && change.before != nullptr &&
                                  !is_named_variable(change.now->name);
      return about == About::device || is_hashed_anew;
    });
  }
  if (std::ranges::count_if(*nearest, [](const Change& change) { return change.any().about == About::option; }) > 1)
    std::erase_if(*nearest, [](const Change& change) { return stands_for_null(change.any()); });
  // The rest may belong to another program with a kernel of this name.
  if (changed(About::source) && !changed(About::step))
    return Explanation{.cause = Cause::source_changed, .reason = "the source changed", .earlier = nearest_build->key};
  if (changed(About::source)) nearest->resize(1);
  Strings reasons;
  std::set<std::string> said;
  for (const Change& change : *nearest) {
    if (std::string reason = put_in_words(change).reason; said.insert(reason).second)
      reasons.push_back(std::move(reason));
  }
  constexpr size_t most = 4;
  Strings further;
  if (reasons.size() > most) {
    further.assign(reasons.begin() + most - 1, reasons.end());
    reasons.resize(most - 1);
    reasons.push_back(count_of_further_changes(further.size()));
  }
  return Explanation{put_in_words(nearest->front()).cause, join(reasons, "; "), further};
}

}  // namespace clkiln
