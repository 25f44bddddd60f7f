#include "tools/worker/tasks/own_folders.h"

#include "runtime/drivers/own_files.h"
#include "runtime/support/os/disk.h"
#include "runtime/support/os/system.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/upkeep/start_files.h"

namespace clkiln {

void give_driver_own_folder(const Environment& environment) {
  if (environment.driver_library.empty()) return;
  constexpr uint64_t room_for_builds = 32 << 20;
  const Strings parents = temporary_folders_with_room(room_for_builds);
  if (parents.empty()) fail("no temporary folder has room for a worker");
  static const TemporaryFolder& folder = *new TemporaryFolder(parents);
  remove_after_exit(folder);
  Strings names = strings_of(driver_row_of(environment).environment.folder_variables);
  // The first one names its cache. The others are older names, of which a driver may complain.
  for (const std::string& name : names) remove_variable(name);
  names.resize(std::min<size_t>(names.size(), 1));
  names.insert(names.end(), {"TMPDIR", "XDG_CACHE_HOME"});
  for (const std::string& name : names) put_variable(name + "=" + folder.path());
  for (const std::string& layout : variables_for_own_files(driver_row_of(environment).own_files, clkiln::environment()))
    put_variable(layout);
}

}  // namespace clkiln
