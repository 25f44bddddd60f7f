// What a subcommand is: a function that declares its arguments and returns the work to do with them.
#pragma once

#include <functional>

#include "runtime/cache/folder.h"
#include "runtime/support/settings.h"

namespace clkiln {

/// Exit status 2. Any other Error gives 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Keeps the command-line library, which is slow to compile, in one file. A name without a dash is positional.
/// Each function returns the place where the value will be when the work starts.
class Arguments {
 public:
  virtual ~Arguments() = default;
  virtual const bool& flag(const std::string& names, const std::string& help) = 0;
  virtual const std::string& text(const std::string& names, const std::string& help, bool required = false) = 0;
  virtual const double& number(const std::string& names, const std::string& help, double initial) = 0;
  /// An option that can be repeated, or any number of positional arguments.
  virtual const Strings& list(const std::string& names, const std::string& help) = 0;
  /// What follows `--`, untouched.
  virtual const Strings& after_dashes(const std::string& usage) = 0;
  /// All from the first argument that is not declared, untouched.
  virtual const Strings& the_rest() = 0;
};

using Work = std::function<int(const Settings&)>;

Work run_command(Arguments& arguments);
Work env_command(Arguments& arguments);
Work flush_command(Arguments& arguments);
Work stats_command(Arguments& arguments);
Work list_command(Arguments& arguments);
Work explain_command(Arguments& arguments);
Work verify_command(Arguments& arguments);
Work trim_command(Arguments& arguments);
Work clear_command(Arguments& arguments);
Work config_command(Arguments& arguments);
Work build_command(Arguments& arguments);
Work inspect_command(Arguments& arguments);
Work debug_command(Arguments& arguments);
Work export_command(Arguments& arguments);
Work import_command(Arguments& arguments);
Work warm_command(Arguments& arguments);
Work keygen_command(Arguments& arguments);
Work doctor_command(Arguments& arguments);
Work audit_command(Arguments& arguments);
Work compare_command(Arguments& arguments);
Work report_command(Arguments& arguments);

/// The user's cache, made if it is missing. Throws Error if it cannot be used.
CacheFolder open_cache(const Settings& settings);

}  // namespace clkiln
