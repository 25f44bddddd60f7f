#include "tools/lib/transfer/outgoing.h"

#include "runtime/cache/journal/history.h"
#include "runtime/cache/store/aliases.h"
#include "runtime/cache/store/withholding.h"
#include "runtime/support/envelope.h"
#include "tools/lib/upkeep/all_uses.h"

namespace clkiln {
namespace {

/// `recipe` is null if it is gone. Any rule about a source may then be meant for it.
Permission permission_of_build(const Settings& settings, const Owner& owner, const std::string& device,
                               const Recipe* recipe) {
  if (settings.rules.empty()) return {.with_sources = settings.remote.share_sources};
  Permission permission{.with_sources = true};
  for (const bool guess : {false, true}) {
    const auto has_in_source = [&](const std::string& part) {
      return recipe != nullptr ? recipe->has_in_source(part) : guess;
    };
    const Policy policy = policy_for(settings, {owner, {device}, has_in_source});
    if (!policy.uses_remote || !policy.stores()) permission.may_leave = false;
    if (!policy.share_sources) permission.with_sources = false;
  }
  return permission;
}

}  // namespace

std::string reason_to_stay(const Use& use, const Entry& entry, bool share_sources) {
  if (!follows_todays_rules(entry.key_inputs)) return "an earlier release made it";
  if (use.sharing != Sharing::allowed) return "its application had remote=off";
  if (entry.holds_source && !share_sources) return "its binary holds its source, and share_sources is off";
  return {};
}

RemoteObjects remote_objects(const Use& use, const Entry& entry, bool share_sources) {
  if (!reason_to_stay(use, entry, share_sources).empty()) return {};
  const Entry withheld = with_source_withheld(entry);
  RemoteObjects objects{{entry.key, seal(withheld)}};
  if (is_key(entry.normal_key)) objects[entry.normal_key] = seal(Alias{entry.key});
  if (!entry.withheld.empty()) return objects;  // its source cannot be told any more
  PastBuild build = PastBuild::of(withheld, use.owner.application);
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
  if (!share_sources) return objects;
  const std::string whole = seal(plan);
  for (const std::string& identity : identities_in({.owner = plan.owner, .steps = {plan.steps[0]}}))
    objects[remote_name_of_plan(identity)] = whole;
  return objects;
}

Permission permission_for(const Settings& settings, const Use& use, const std::string& device) {
  const auto stored = settings.rules.empty() ? std::nullopt : recipe_of(CacheFolder(settings.cache_dir), use);
  return permission_of_build(settings, use.owner, device, stored ? &stored->recipe : nullptr);
}

Permission permission_for(const Settings& settings, const Plan& plan) {
  // A plan does not tell its devices, so it may have had any that a rule names.
  Strings devices{""};
  for (const Rule& rule : settings.rules) devices.push_back(rule.device);
  Permission all{.with_sources = true};
  for (const PlanStep& step : plan.steps) {
    for (const std::string& device : devices) {
      const Permission one = permission_of_build(settings, plan.owner, device, &step.recipe);
      all = {all.may_leave && one.may_leave, all.with_sources && one.with_sources};
    }
  }
  return all;
}

}  // namespace clkiln
