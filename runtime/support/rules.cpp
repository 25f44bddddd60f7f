#include "runtime/support/rules.h"

#include <algorithm>

#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

int freedom_of(Mode mode) { return mode == Mode::off ? 0 : mode == Mode::readonly ? 1 : 2; }

void apply_to(Policy& policy, const Rule& rule) {
  policy.mode = rule.mode.value_or(policy.mode);
  policy.build_ahead = rule.build_ahead.value_or(policy.build_ahead);
  policy.share_sources = rule.share_sources.value_or(policy.share_sources);
  if (rule.keeps_from_remote) policy.uses_remote = false;
}

bool asks_about_builds(const Rule& rule) { return !rule.device.empty() || !rule.source.empty(); }

/// The label of a whole job must not make one of its programs public.
bool keeps_program_behind_label(const Rule& rule, const Owner& owner) {
  return rule.keeps_from_remote && !owner.program.empty() && is_chosen(rule.application, owner.program);
}

void widen_by(Settings& settings, const Rule& rule) {
  if (rule.mode && freedom_of(*rule.mode) > freedom_of(settings.mode))
    settings.mode = rule.mode == Mode::readonly ? Mode::readonly : Mode::on;
  if (rule.build_ahead == true) settings.build_ahead = true;
  if (rule.share_sources == true) settings.remote.share_sources = true;
}

void turn_remote_off(Settings& settings) {
  settings.remote.url.clear();
  settings.remote.is_off = true;
}

}  // namespace

bool RuleSubject::fits(const Rule& rule) const {
  return is_chosen(rule.application, owner.application) && build_fits(rule);
}

bool RuleSubject::build_fits(const Rule& rule) const {
  const auto is_device = [&](const std::string& name) { return contains(lower_case(name), lower_case(rule.device)); };
  return std::ranges::any_of(devices, is_device) && (rule.source.empty() || has_in_source(rule.source));
}

Policy widest_policy(const Settings& settings) {
  return {settings.mode, settings.build_ahead, settings.remote.share_sources, !settings.remote.is_off};
}

Policy policy_for(const Settings& settings, const RuleSubject& subject) {
  Policy policy = widest_policy(settings);
  apply_to(policy, settings.for_all);
  for (const Rule& rule : settings.rules) {
    if (subject.fits(rule)) apply_to(policy, rule);
    if (keeps_program_behind_label(rule, subject.owner) && subject.build_fits(rule)) policy.uses_remote = false;
  }
  return policy;
}

Owner owner_of_this_process(const Settings& settings) {
  const std::string program = application_name();
  if (settings.label.empty() || settings.label == program) return {program};
  return {settings.label, program};
}

Settings for_this_application(Settings settings) {
  if (settings.rules.empty()) return settings;
  const Owner owner = owner_of_this_process(settings);
  std::vector<Rule> ours;
  for (Rule& rule : settings.rules) {
    if (is_chosen(rule.application, owner.application))
      ours.push_back(std::move(rule));
    else if (keeps_program_behind_label(rule, owner))
      ours.push_back({.device = rule.device, .source = rule.source, .keeps_from_remote = true});
  }
  settings.rules = std::move(ours);

  Policy common = widest_policy(settings);
  apply_to(common, settings.for_all);
  for (const Rule& rule : settings.rules) {
    if (!asks_about_builds(rule)) apply_to(common, rule);
  }
  settings.mode = common.mode;
  settings.build_ahead = common.build_ahead;
  settings.remote.share_sources = common.share_sources;
  if (!common.uses_remote) turn_remote_off(settings);
  for (const Rule& rule : settings.rules) {
    if (asks_about_builds(rule)) widen_by(settings, rule);
  }
  return settings;
}

void limit_rules_by(Settings& settings, std::string_view key) {
  for (Rule& rule : settings.rules) {
    if (key == "mode" && rule.mode && freedom_of(*rule.mode) > freedom_of(settings.mode)) rule.mode.reset();
    if (key == "build_ahead" && rule.build_ahead == true && !settings.build_ahead) rule.build_ahead.reset();
    if (key == "share_sources" && rule.share_sources == true && !settings.remote.share_sources)
      rule.share_sources.reset();
  }
}

void widen_for_rules(Settings& settings) {
  settings.for_all.mode = settings.mode;
  settings.for_all.build_ahead = settings.build_ahead;
  settings.for_all.share_sources = settings.remote.share_sources;
  for (const Rule& rule : settings.rules) widen_by(settings, rule);
}

}  // namespace clkiln
