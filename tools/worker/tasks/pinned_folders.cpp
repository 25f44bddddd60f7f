#include "tools/worker/tasks/pinned_folders.h"

#include "runtime/support/os/system.h"

namespace clkiln {

PinnedFolders::PinnedFolders(const Environment& environment) {
  const Strings names = folder_variables(environment);
  if (!names.empty()) remove_variable("TMPDIR");  // the substitute must not lie in a folder of the job's
  Strings assignments;
  for (const std::string& name : names) {
    File folder = File::open(value_in(environment.variables, name), Access::folder);
    if (folder) {
      folder.bequeath();  // a driver may start a linker
      assignments.push_back(fmt::format("{}=/proc/self/fd/{}", name, folder.descriptor()));
      held_.push_back(std::move(folder));
    } else {
      if (!substitute_) substitute_.emplace();
      assignments.push_back(name + "=" + substitute_->path());
    }
  }
  for (const std::string& assignment : assignments) put_variable(assignment);
}

PinnedFolders::Detour::Detour(const PinnedFolders& folders) : held_(folders.held_), empty_("/tmp") {
  const File empty = File::must_open(empty_.path(), Access::folder);
  for (const File& held : held_) originals_.push_back(held.duplicate());
  for (const File& held : held_) held.redirect_to(empty);
}

PinnedFolders::Detour::~Detour() {
  for (size_t i = 0; i < held_.size(); ++i) held_[i].redirect_to(originals_[i]);
}

}  // namespace clkiln
