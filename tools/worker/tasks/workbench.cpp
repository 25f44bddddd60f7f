#include "tools/worker/tasks/workbench.h"

#include <algorithm>

#include "runtime/support/os/system.h"
#include "tools/lib/machine/loader.h"
#include "tools/lib/upkeep/start_files.h"
#include "tools/worker/compilers/compiling.h"
#include "tools/worker/tasks/driver_start.h"
#include "tools/worker/tasks/own_folders.h"

namespace clkiln {

Workbench::Workbench(const Settings& settings, const Job& first)
    : settings_(settings), environment_(first.environment), destination_(first.destination) {}

Settings Workbench::plain_settings() const {
  return {.cache_dir = settings_.cache_dir,
          .max_size = settings_.max_size,
          .unknown_drivers = true,
          .compiler = CompilerChoice::driver,
          .igc_timeout = settings_.igc_timeout};
}

Settings Workbench::searching_settings() const {
  Settings searching = plain_settings();
  searching.readonly_dirs = settings_.readonly_dirs;
  searching.remote = settings_.remote;
  return searching;
}

Runtime& Workbench::runtime_without_driver(bool searches) {
  const Settings settings = searches ? searching_settings() : plain_settings();
  Runtime& runtime = without_driver_.try_emplace(searches, no_loader(), settings, destination_).first->second;
  // The claim of a guess shows whether this process gets a core, and would not show that of a helper.
  runtime.back_ends.helper().compile_here(run_compiler);
  return runtime;
}

Workbench::Opened& Workbench::open() {
  if (opened_) return *opened_;
  const OwnFiles& own_files = driver_row_of(environment_).own_files;
  const std::string folder_of_user = folder_of_own_files(own_files, environment());
  give_driver_own_folder(environment_);
  if (own_files.starts_slowly) {
    place_start_files(settings_);
    start_driver(own_files, environment_.driver_library, folder_of_user, 0s, [] { all_devices(open_loader()); });
  }
  const Dispatch& cl = open_loader();
  opened_.reset(new Opened{{cl, plain_settings(), destination_},
                           {cl, searching_settings(), destination_}});  // NOLINT(modernize-make-unique)
  for (cl_platform_id platform : all_platforms(cl))
    std::ranges::copy(opened_->plain.identities.identify(devices_to_check(cl, platform)),
                      std::back_inserter(opened_->devices));
  enter_variables_of_build(environment_);
  return *opened_;
}

std::optional<Device> Workbench::device_with(const std::string& identity) {
  const auto found = std::ranges::find(devices(), identity, &Device::identity);
  return found == devices().end() ? std::nullopt : std::optional(*found);
}

cl_context Workbench::context_on(const Device& device) {
  if (!contexts_.contains(device.id)) contexts_[device.id] = make_context(open_loader(), {device.id});
  return contexts_.at(device.id).get();
}

}  // namespace clkiln
