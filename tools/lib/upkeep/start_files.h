// Mesa compiles its library of built-in functions when it starts, which is before any layer does. So those files are
// kept apart from entries, and put into Mesa's own cache beforehand.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/drivers/own_files.h"
#include "runtime/model/driver_file.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct StartFiles {
  static constexpr std::string_view kind = "STRT";
  /// The file name of the driver's library.
  std::string driver;
  DriverFiles files;
  /// The paths of the built-in functions from which the files were made.
  Strings sources;
  std::string hash_of_sources;
  CLKILN_FIELDS(driver, files, sources, hash_of_sources)

  /// Of `sources` as they are on this machine.
  std::string hash_of_sources_now() const;
};

/// Adds what the cache and `readonly_dirs` hold to the own caches of the drivers, as this process's variables place
/// those. It replaces no file, and gives up in silence.
void place_start_files(const Settings& settings);

/// Mesa looks for no machine code unless it can make its own cache, which a service without a home cannot. This then
/// points the process's variables to a folder that lasts as long as the result.
std::unique_ptr<TemporaryFolder> stand_in_for_missing_home(const Settings& settings);

/// What to add to `variables` so that a driver keeps one file for each item. Nothing where the user has chosen a
/// layout, or where a database is in use, since that may be warm.
Strings variables_for_own_files(const OwnFiles& rules, const Strings& variables);

}  // namespace clkiln
