#include "tools/lib/machine/rewriting_files.h"

#include <map>

#include "runtime/support/os/files.h"
#include "tools/lib/os/links_and_paths.h"

namespace clkiln {
namespace {

void check_writable(std::string path) {
  for (; !exists(path); path = folder_of(path)) {
    // The target may be on a share that is not mounted just now.
    if (is_symbolic_link(path)) fail("{}: it is a link whose target is missing", path);
  }
  if (!may_write(path)) fail_errno(path);
}

/// In place, since a new file under the same name would have lost the old one's owner, hard links and access list.
void overwrite(const FileText& wanted) {
  make_folders(folder_of(wanted.path));
  File file = File::create(wanted.path, Access::read_and_write);
  // Cutting off alone works on a full disk too.
  if (!file.read_all().starts_with(wanted.text)) file.write(wanted.text);
  file.resize(wanted.text.size());
  file.sync();
  file.close();
}

}  // namespace

void write_all_or_none(const std::vector<FileText>& files) {
  std::vector<FileText> old_files;
  std::map<std::string, size_t> folders_of_new_files;
  for (const FileText& file : files) {
    check_writable(file.path);
    if (exists(file.path)) {
      old_files.push_back({file.path, read_file(file.path)});
    } else {
      folders_of_new_files[file.path] = missing_folders_of(file.path);
    }
  }
  try {
    for (const FileText& file : files) overwrite(file);
  } catch (const Error&) {
    for (const auto& [path, folders] : folders_of_new_files) remove_with_folders(path, folders);
    for (const FileText& file : old_files) overwrite(file);
    throw;
  }
}

size_t missing_folders_of(const std::string& path) {
  size_t count = 0;
  for (std::string folder = folder_of(path); !exists(folder); folder = folder_of(folder)) ++count;
  return count;
}

void remove_with_folders(std::string path, size_t folders) {
  remove_file(path);
  for (size_t level = 0; level < folders; ++level) {
    path = folder_of(path);
    remove_empty_folder(path);
  }
}

}  // namespace clkiln
