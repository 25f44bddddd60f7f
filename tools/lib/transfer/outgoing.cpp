#include "tools/lib/transfer/outgoing.h"

#include "runtime/cache/journal/history.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/support/envelope.h"

namespace clkiln {

std::string reason_to_stay(const Entry& entry, bool share_sources) {
  if (!follows_todays_rules(entry.key_inputs)) return "an earlier release made it";
  if (entry.sharing == Sharing::undecided) return "it is a guess that no application has used";
  if (entry.sharing != Sharing::allowed) return "its application had remote=off";
  if (entry.holds_source && !share_sources) return "its binary holds its source, and share_sources is off";
  return {};
}

RemoteObjects remote_objects(const Entry& entry, bool share_sources) {
  if (!reason_to_stay(entry, share_sources).empty()) return {};
  const Entry withheld = with_source_withheld(entry);
  RemoteObjects objects{{entry.key, seal(withheld)}};
  if (is_key(entry.normal_key)) objects[entry.normal_key] = seal(Alias{entry.key});
  if (!entry.withheld.empty()) return objects;  // its source cannot be told any more
  PastBuild build = PastBuild::of(withheld);
  build.run = entry.made_in;
  objects[remote_name_by_source(entry.key_inputs)] = seal(build);
  if (!entry.label.empty()) objects[remote_name_by_label(build)] = seal(build);
  return objects;
}

RemoteObjects remote_objects(const Plan& plan, bool share_sources) {
  if (!plan.may_be_uploaded || plan.steps.empty()) return {};
  Plan keys;
  for (const PlanStep& step : plan.steps) keys.steps.push_back({step.key});
  RemoteObjects objects{{remote_name_of_keys(plan.steps[0].key), seal(keys)}};
  if (share_sources) objects[remote_name_of_plan(plan.steps[0].identity)] = seal(plan);
  return objects;
}

}  // namespace clkiln
