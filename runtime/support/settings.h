// The settings, read from config files and CLKILN_* variables (docs/settings.md).
#pragma once

#include <map>
#include <span>

#include <optional>
#include "runtime/support/text.h"

namespace clkiln {

enum class Mode { on, off, readonly, refresh };
enum class RemoteLayout : uint8_t { subdirs, bazel };
enum class CompilerChoice { automatic, igc, nvidia, driver };

/// A change for those builds that match. An empty condition matches all.
struct Rule {
  std::string application;  ///< a shell pattern
  std::string device;       ///< a part of its name, in any case
  std::string source;       ///< a part of the text
  std::string add_options;
  std::string remove_options;
  std::optional<Mode> mode;
  std::optional<bool> build_ahead;
  std::optional<bool> share_sources;
  bool keeps_from_remote = false;
  /// For `clkiln config`: its file, and each key with its value.
  std::string origin;
  std::vector<std::pair<std::string, std::string>> written;
};

struct RemoteSettings {
  /// Empty if there is no remote.
  std::string url;
  /// Unlike having no remote, this also keeps `push` from the entries.
  bool is_off = false;
  bool share_sources = false;
  RemoteLayout layout = RemoteLayout::subdirs;
  std::string token;
  /// The paths of what this machine shows a server that asks for a certificate.
  std::string certificate;
  std::string certificate_key;
  Duration timeout{};
  Duration expiry{};
  /// Each is a path, or a key's own text. They also sign and check bundles.
  std::string signing_key;
  Strings trusted_keys;
};

/// Where rules differ about `mode`, `build_ahead` or `share_sources`, these hold the most that any build may do. See
/// rules.h.
struct Settings {
  /// Empty unless it is to replace the name of the program.
  std::string label;
  std::string cache_dir;  ///< empty if there is no home folder to put it in
  Strings readonly_dirs;
  uint64_t max_size = 0;
  Mode mode = Mode::on;
  std::string log;
  bool unknown_drivers = false;
  CompilerChoice compiler = CompilerChoice::automatic;
  Duration igc_timeout{};
  Duration claim_timeout = 5min;
  bool build_ahead = false;

  /// From the settings outside any rule. It is applied before the rules.
  Rule for_all;
  std::vector<Rule> rules;
  bool debug = false;
  bool debug_optimized = false;
  std::string debugger;
  std::string report_dir;
  std::string source_dir;
  RemoteSettings remote;
  /// Something could not be read that may have been meant to stop uploads.
  bool may_have_missed_a_veto = false;

  /// The folders to look in, the user's own first.
  Strings cache_roots() const;
  /// Only then does a process add to the cache, or evict from it.
  bool stores() const { return mode == Mode::on || mode == Mode::refresh; }
  bool keeps_builds_here() const { return remote.is_off || may_have_missed_a_veto; }
  bool uploads() const {
    return !remote.url.empty() && !remote.signing_key.empty() && mode != Mode::readonly && !keeps_builds_here();
  }

  /// For each key, the value as written, less any secret, and where it was written.
  struct Written {
    std::string value;
    std::string origin;
  };
  std::map<std::string, Written, std::less<>> written;
  /// One line for each thing that was wrong. A bad value leaves the earlier one in force.
  Strings problems;
};

/// A row of the one table that parsing, help and the documentation come from.
struct Setting {
  std::string_view key;
  std::string_view initial;
  std::string_view meaning;
  void (*parse)(Settings&, const std::string&);
  /// For a value that can hold a secret: what may be shown of it.
  std::string (*shown)(const std::string&) = nullptr;

  std::string variable() const;
};

std::span<const Setting> setting_table();
Strings config_files();
/// Later files beat earlier ones, and variables beat files.
Settings load_settings(const Strings& files = config_files());

/// A number of bytes, with an optional K, M, G or T.
uint64_t parse_size(const std::string& text);

/// A number with a unit from ms to d.
Duration parse_duration(const std::string& text);

/// Whether the value of a setting for keys is a key, and not the path of one.
bool is_key_text(std::string_view value);

/// What may be shown or stored of a remote's address: it hides all that could be a login or a query, even in text that
/// is no valid URL.
std::string without_secrets(const std::string& url);

}  // namespace clkiln
