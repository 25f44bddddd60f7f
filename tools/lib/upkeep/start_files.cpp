#include "tools/lib/upkeep/start_files.h"

#include <algorithm>

#include "runtime/cache/store/store.h"
#include "runtime/drivers/binaries.h"
#include "runtime/drivers/driver_list.h"
#include "runtime/drivers/mesa/file.h"
#include "runtime/drivers/own_files.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/system.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {
namespace {

void place(const StartFiles& start) {
  const DriverRow* row = find_driver_row(start.driver);
  const std::string folder = row != nullptr ? folder_of_own_files(row->own_files, environment()) : "";
  // What root made in another user's home, that user could neither use nor remove.
  if (folder.empty() || !status_of(nearest_existing(folder)).value_or(FileStatus()).is_ours()) return;
  const auto is_there = [&](const DriverFile& file) { return exists(folder + "/" + file.name); };
  if (std::ranges::all_of(start.files, is_there) || start.hash_of_sources != start.hash_of_sources_now()) return;
  for (const DriverFile& file : start.files) {
    if (!is_name_of_mesa_file(file.name) || is_there(file) || !is_whole_file(file.name, file.bytes)) continue;
    if (!Disk::holding(nearest_existing(folder)).has_room_for(file.bytes.size())) return;
    make_folders(folder, 0700);
    replace_file(folder + "/" + file.name, file.bytes);
  }
}

/// Mesa makes no home folder.
bool can_be_made(const std::string& folder) {
  const std::string home = variable("HOME");
  if (folder.empty() || (!home.empty() && folder.starts_with(home + "/") && !exists(home))) return false;
  const std::string nearest = nearest_existing(folder);
  return may_write(nearest) && may_run(nearest);
}

}  // namespace

std::unique_ptr<TemporaryFolder> stand_in_for_missing_home(const Settings& settings) {
  const auto lacks_folder = [](const DriverRow* row) {
    return !row->own_files.folder.empty() && !can_be_made(folder_of_own_files(row->own_files, environment()));
  };
  const auto rows = driver_rows();
  const auto row = std::ranges::find_if(rows, lacks_folder);
  if (settings.mode == Mode::off || row == rows.end()) return nullptr;
  try {
    auto folder = std::make_unique<TemporaryFolder>();
    put_variable(fmt::format("{}={}", *(*row)->environment.folder_variables.begin(), folder->path()));
    return folder;
  } catch (const Error&) {
    return nullptr;  // a hit then spares only the front end
  }
}

Strings variables_for_own_files(const OwnFiles& rules, const Strings& variables) {
  const Strings names = strings_of(rules.layout_variables);
  const auto is_set = [&](const std::string& name) { return !value_in(variables, name).empty(); };
  if (names.empty() || std::ranges::any_of(names, is_set)) return {};
  const std::string folder = folder_of_own_files(rules, variables);
  if (folder.empty() || exists(fmt::format("{}/{}", folder_of(folder), rules.database_folder))) return {};
  return {names[0] + "=1"};
}

std::string StartFiles::hash_of_sources_now() const {
  std::string hashes;
  for (const std::string& path : sources) hashes += is_regular_file(path) ? fast_file_hash(path) : "none";
  return digest(hashes);
}

void place_start_files(const Settings& settings) {
  if (settings.mode == Mode::off) return;

  try {
    for (const std::string& root : settings.cache_roots()) {
      const CacheFolder cache(root);
      if (!exists(cache.path(Part::starts)) || !cache.distrust().empty()) continue;
      for (const StoredFile& file : stored_files(cache, Part::starts))
        place(read_record<StartFiles>(cache.path(Part::starts, file.key)).value_or(StartFiles()));
    }
  } catch (const Error&) {
    return;  // the driver then makes them itself
  }
}

}  // namespace clkiln
