// What a subcommand is: a function that declares its arguments and returns the work to do with them.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "runtime/cache/folder.h"
#include "runtime/support/settings.h"

namespace clkiln {

/// Exit status 2. Any other Error gives 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// It gets the settings, and the words after `--` if the subcommand has a footer that tells of them.
using Work = std::function<int(const Settings& settings, const Strings& after_dashes)>;

/// For an option that takes a number.
inline const CLI::Validator not_negative = CLI::Range(0.0, 1e9).description("");
/// A variable that a script has failed to set must not stand for all.
inline const CLI::Validator not_empty(
    [](const std::string& text) { return text.empty() ? "it must not be empty" : ""; }, "");
inline const CLI::Validator known_outcome = CLI::IsMember({"hit", "miss", "bypass", "worker", "reused"});

/// What `parse` makes of an argument. Its Error becomes a UsageError that starts with `option`.
template <typename Value>
Value parsed(Value (*parse)(const std::string&), std::string_view option, const std::string& text) {
  try {
    return parse(text);
  } catch (const Error& error) {
    throw UsageError(fmt::format("{}{}: {}", option, text, error.what()));
  }
}

Work run_command(CLI::App& app);
Work env_command(CLI::App& app);
Work enable_command(CLI::App& app);
Work disable_command(CLI::App& app);
Work flush_command(CLI::App& app);
Work stats_command(CLI::App& app);
Work list_command(CLI::App& app);
Work explain_command(CLI::App& app);
Work verify_command(CLI::App& app);
Work trim_command(CLI::App& app);
Work clear_command(CLI::App& app);
Work config_command(CLI::App& app);
Work build_command(CLI::App& app);
Work inspect_command(CLI::App& app);
Work diff_command(CLI::App& app);
Work extract_command(CLI::App& app);
Work replay_command(CLI::App& app);
Work test_command(CLI::App& app);
Work debug_command(CLI::App& app);
Work export_command(CLI::App& app);
Work import_command(CLI::App& app);
Work push_command(CLI::App& app);
Work warm_command(CLI::App& app);
Work keygen_command(CLI::App& app);
Work doctor_command(CLI::App& app);
Work audit_command(CLI::App& app);
Work compare_command(CLI::App& app);
Work report_command(CLI::App& app);

/// The user's cache, made if it is missing. Throws Error if it cannot be used.
CacheFolder open_cache(const Settings& settings);
/// `flush` on all allowed cores.
bool flush_with_progress(const Settings& settings, std::optional<Duration> timeout = std::nullopt);

}  // namespace clkiln
