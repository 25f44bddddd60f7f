#include "runtime/support/os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <set>

#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

namespace fs = std::filesystem;

File create_making_folder(const std::string& path, File (*create)(const std::string&, Access, Rights), Rights rights) {
  if (const std::string folder = folder_of(path); !exists(folder)) make_folder(folder);
  File file = create(path, Access::append, rights);
  if (!file) fail("{}: it exists already", path);
  return file;
}

Strings usual_temporary_folders() {
  Strings folders = strings_of(temporary_folders_of_system);
  if (const std::string chosen = variable("TMPDIR"); !chosen.empty()) folders.insert(folders.begin(), chosen);
  return folders;
}

}  // namespace

bool exists(const std::string& path) { return status_of(path).has_value(); }

bool is_regular_file(const std::string& path) { return status_of(path).value_or(FileStatus()).is_regular; }

Strings distinct_files(Strings paths) {
  std::set<FileId> seen;
  std::erase_if(paths, [&](const std::string& path) {
    const auto status = status_of(path);
    return !status || !seen.insert(status->id).second;
  });
  return paths;
}

bool may_write(const std::string& path) { return access(path.c_str(), W_OK) == 0; }

bool may_read_and_write(const std::string& path) { return access(path.c_str(), R_OK | W_OK) == 0; }

std::string read_file(const std::string& path) { return File::must_open(path).read_all(); }

std::optional<std::string> read_file_if_present(const std::string& path, uint64_t limit) {
  const File file = File::open_if_present(path);
  if (!file) return std::nullopt;
  return file.read_all(limit);
}

void replace_file(const std::string& path, std::string_view bytes, const std::string& scratch_folder, Rights rights) {
  replace_file_by(
      path, [&](const File& file) { file.write(bytes); }, scratch_folder, rights);
}

void replace_file_by(const std::string& path, const std::function<void(const File&)>& fill,
                     const std::string& scratch_folder, Rights rights) {
  const std::string temporary = (scratch_folder.empty() ? folder_of(path) : scratch_folder) + "/" + temporary_name();
  try {
    File file = create_making_folder(temporary, File::create_new, rights);
    fill(file);
    file.close();
    if (rename_file(temporary, path)) return;
    if (errno == ENOENT) make_folder(folder_of(path));
    if (!rename_file(temporary, path)) fail_errno(path);
  } catch (const SystemError& error) {
    remove_file(temporary);
    throw SystemError(replace_all(error.what(), temporary, path), error.number());
  } catch (const Error& error) {
    remove_file(temporary);
    throw Error(replace_all(error.what(), temporary, path));
  }
}

void append_to_file(const std::string& path, std::string_view bytes) {
  File file = create_making_folder(path, File::create, 0666);
  file.write(bytes);
  file.close();
}

File create_with_rights(const std::string& path, Access access, Rights rights) {
  const std::string draft = folder_of(path) + "/" + temporary_name();
  File::create(draft, access).set_rights(rights);
  const int error = add_hard_link(draft, path) ? 0 : errno;
  remove_file(draft);
  if (error == EEXIST) return {};
  errno = error;
  if (error != 0) fail_errno(path);
  return File::must_open(path, access);
}

std::string temporary_name() {
  static std::atomic<unsigned> serial;
  return fmt::format(".clkiln-{}-{}-{}", getpid(), now().time_since_epoch().count(), serial++);
}

bool remove_file(const std::string& path) { return unlink(path.c_str()) == 0; }

bool rename_file(const std::string& from, const std::string& to) { return rename(from.c_str(), to.c_str()) == 0; }

bool add_hard_link(const std::string& existing, const std::string& path) {
  return link(existing.c_str(), path.c_str()) == 0;
}

bool touch(const std::string& path) { return utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0; }

bool make_folder(const std::string& path, Rights rights) {
  if (mkdir(path.c_str(), rights) == 0) return true;
  if (errno == ENOSPC || errno == EDQUOT) fail_errno(path);  // the next call would only say that it is missing
  return false;
}

bool make_folder_with_rights(const std::string& path, Rights rights) {
  if (exists(path)) return false;
  const std::string draft = folder_of(path) + "/" + temporary_name();
  if (!make_folder(draft, 0700)) return false;
  if (chmod(draft.c_str(), rights) == 0 && rename_file(draft, path)) return true;
  remove_empty_folder(draft);
  return false;
}

bool remove_empty_folder(const std::string& path) { return rmdir(path.c_str()) == 0; }

bool try_enter_folder(const std::string& path) { return chdir(path.c_str()) == 0; }

void enter_folder(const std::string& path) {
  if (!try_enter_folder(path)) fail_errno(path);
}

void set_rights(const std::string& path, Rights rights) {
  if (chmod(path.c_str(), rights) != 0) fail_errno(path);
}

void make_folders(const std::string& path, Rights rights) {
  std::error_code ignored;  // the next call tells
  fs::create_directories(folder_of(path), ignored);
  if (mkdir(path.c_str(), rights) != 0 && errno != EEXIST) fail_errno(path);
}

Strings list_folder(const std::string& path) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator at(path, error); !error && at != fs::directory_iterator(); at.increment(error))
    names.push_back(at->path().filename());
  std::ranges::sort(names);
  return names;
}

uint64_t size_of_tree(const std::string& path) {
  const FileStatus status = status_of(path).value_or(FileStatus());
  if (!status.is_folder) return status.size;
  uint64_t size = 0;
  for (const std::string& name : list_folder(path)) size += size_of_tree(path_from(path, name));
  return size;
}

void refresh_folder(const std::string& path) {
  if (DIR* opened = opendir(path.c_str())) closedir(opened);
}

void remove_tree(const std::string& path) noexcept {
  try {
    // Another process may add to it meanwhile.
    for (int tries = 0; tries < 3; ++tries) {
      std::error_code error;
      fs::remove_all(path, error);
      if (!error) return;
    }
  } catch (const std::bad_alloc&) {
    return;  // it runs in destructors
  }
}

std::string working_folder() {
  std::error_code removed;
  return fs::current_path(removed);
}

std::string absolute_path(const std::string& path) {
  return path.starts_with('/') ? path : ("/" / fs::path(working_folder()) / path).string();
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  return error ? path : resolved.string();
}

std::string nearest_existing(std::string path) {
  while (path.size() > 1 && !exists(path)) path = folder_of(path);
  return path;
}

std::string normal_path(std::string_view path) { return fs::path(path).lexically_normal(); }

std::string path_from(std::string_view folder, std::string_view path) { return fs::path(folder) / path; }

std::string folder_of(std::string_view path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string name_of(std::string_view path) { return fs::path(path).filename(); }

TemporaryFolder::TemporaryFolder() : TemporaryFolder(usual_temporary_folders()) {}

TemporaryFolder::TemporaryFolder(const Strings& parents) {
  for (const std::string& parent : parents) {
    path_ = absolute_path(parent) + "/clkiln-XXXXXX";
    if (mkdtemp(path_.data()) != nullptr) return;
  }
  fail_errno(join(parents, ", "));
}

}  // namespace clkiln
