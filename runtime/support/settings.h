// The settings, read from config files and CLKILN_* variables (docs/settings.md).
#pragma once

#include <map>
#include <span>

#include "runtime/support/text.h"

namespace clkiln {

enum class Mode { on, off, readonly, refresh };
enum class CompilerChoice { automatic, igc, driver };

struct Settings {
  std::string cache_dir;  ///< empty if there is no home folder to put it in
  Strings readonly_dirs;
  uint64_t max_size = 0;
  Mode mode = Mode::on;
  std::string log;
  bool unknown_drivers = false;
  CompilerChoice compiler = CompilerChoice::automatic;
  int64_t igc_timeout = 0;  ///< in microseconds, like every duration

  /// For each key, the value as written and where it was written.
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

  std::string variable() const;
};

std::span<const Setting> setting_table();
Strings config_files();
/// Later files beat earlier ones, and variables beat files.
Settings load_settings(const Strings& files = config_files());

/// A number of bytes, with an optional K, M, G or T.
uint64_t parse_size(const std::string& text);

/// A number with a unit from ms to d, in microseconds.
int64_t parse_duration(const std::string& text);

}  // namespace clkiln
