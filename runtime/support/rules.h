// What the rules allow one application, or one build.
#pragma once

#include <functional>

#include "runtime/support/settings.h"

namespace clkiln {

/// Who has built something.
struct Owner {
  /// The label, or else the name of the program.
  std::string application;
  /// Under a label, the name of the program.
  std::string program;
};

/// What the conditions of a rule ask about.
struct RuleSubject {
  Owner owner;
  Strings devices;
  std::function<bool(const std::string&)> has_in_source;

  bool fits(const Rule& rule) const;
  /// Whatever application the rule names.
  bool build_fits(const Rule& rule) const;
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

Owner owner_of_this_process(const Settings& settings);
/// For the process of an application. Where all its builds have one policy, the settings themselves then say so.
Settings for_this_application(Settings settings);

// For the loading of settings.

/// A setting that is made later than a rule limits what that can allow.
void limit_rules_by(Settings& settings, std::string_view key);
void widen_for_rules(Settings& settings);

}  // namespace clkiln
