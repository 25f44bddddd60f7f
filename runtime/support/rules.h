// What the rules allow one application, or one build.
#pragma once

#include <functional>

#include "runtime/support/settings.h"

namespace clkiln {

/// What the conditions of a rule ask about.
struct RuleSubject {
  std::string application;
  Strings devices;
  std::function<bool(const std::string&)> has_in_source;

  bool fits(const Rule& rule) const;
};

/// The settings that a rule can change, as they hold for one build.
struct Policy {
  Mode mode = Mode::on;
  bool build_ahead = false;
  bool share_sources = false;
  bool uses_remote = true;
  bool operator==(const Policy&) const = default;

  bool stores() const { return mode == Mode::on || mode == Mode::refresh; }
};

/// The most that any build may do.
Policy widest_policy(const Settings& settings);
Policy policy_for(const Settings& settings, const RuleSubject& subject);

/// The label, or else the name of this program.
std::string name_of_application(const Settings& settings);
/// For the process of an application. Where all its builds have one policy, the settings themselves then say so.
Settings for_this_application(Settings settings);

// For the loading of settings.

/// A setting that is made later than a rule limits what that can allow.
void limit_rules_by(Settings& settings, std::string_view key);
void widen_for_rules(Settings& settings);

}  // namespace clkiln
