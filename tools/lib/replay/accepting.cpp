#include "tools/lib/replay/accepting.h"

#include <set>
#include "tools/lib/os/links_and_paths.h"

namespace clkiln {

void fill_empty_folders(const std::string& folder) {
  const Strings names = list_folder(folder);
  if (names.empty()) replace_file(path_from(folder, ".keep"), "");
  for (const std::string& name : names) {
    const std::string path = path_from(folder, name);
    if (!is_symbolic_link(path) && !is_regular_file(path)) fill_empty_folders(path);
  }
}

void rewrite_capture(const Capture& capture, const Contents& contents, const WorkingCopy* working_copy) {
  // All is written before anything is replaced, since the disk may fill.
  const TemporaryFolder staging(capture.folder);
  Capture next = capture;
  next.folder = staging.path();
  if (working_copy != nullptr) working_copy->write_into(next);
  std::set<std::string> data_files;
  for (const auto& [its_digest, name] : write_contents(next, contents)) data_files.insert(name);
  write_launch_file(next);
  fill_empty_folders(next.folder);

  Strings names = next.program_files();
  names.insert(names.end(), data_files.begin(), data_files.end());
  names.emplace_back(launch_file);
  for (const std::string& name : names) make_folders(folder_of(capture.path_of(name)));
  for (const std::string& name : names) {
    if (!rename_file(next.path_of(name), capture.path_of(name))) fail_errno(capture.path_of(name));
  }
  for (const CapturedArgument& argument : capture.arguments) {
    for (const std::string& name : {argument.before, argument.after}) {
      if (argument.has_content() && !data_files.contains(name)) remove_file(capture.path_of(name));
    }
  }
}

}  // namespace clkiln
