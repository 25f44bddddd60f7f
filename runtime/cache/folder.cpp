#include "runtime/cache/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "runtime/cache/ownership.h"

namespace clkiln {
namespace {

constexpr std::string_view measured_mark = "m";

bool is_for_a_group(const struct stat& status) { return (~status.st_mode & (S_ISGID | S_IRWXG)) == 0; }

bool is_our_group(gid_t group) { return group == getegid() || group_member(group) != 0; }

/// Returns whether it was missing. With `rights`, nobody ever sees it without them.
bool make_one_folder(const std::string& path, mode_t rights) {
  if (rights == 0) return mkdir(path.c_str(), 0777) == 0;
  if (exists(path)) return false;
  const std::string draft = folder_of(path) + "/" + temporary_name();
  if (mkdir(draft.c_str(), 0700) != 0) return false;
  if (chmod(draft.c_str(), rights) == 0 && rename(draft.c_str(), path.c_str()) == 0) return true;
  rmdir(draft.c_str());
  return false;
}

}  // namespace

std::string CacheFolder::distrust() const {
  if (root_.empty()) return "there is no cache folder: set HOME or cache_dir";
  const auto status = status_of(root_);
  if (!status) return fmt::format("{}: {}", root_, std::strerror(errno));
  if (!S_ISDIR(status->st_mode)) return root_ + " is not a folder";
  if (status->st_uid != geteuid() && status->st_uid != 0 && !(is_for_a_group(*status) && is_our_group(status->st_gid)))
    return root_ + " is not trusted: it belongs to another user";
  if ((status->st_mode & S_IWOTH) != 0) return root_ + " is not trusted: it is writable by all";
  return {};
}

std::string CacheFolder::prepare() const {
  std::string trouble = distrust();
  if (trouble.empty() || root_.empty()) return trouble;
  try {
    make_folders(root_, 0700);
  } catch (const Error& error) {
    return error.what();
  }
  return distrust();
}

std::string CacheFolder::hindrance() const {
  const auto root = status_of(root_);
  if (root && root->st_uid != geteuid() && (root->st_mode & S_IWGRP) != 0 && !is_for_a_group(*root))
    return root_ + " is shared without the set-group-id bit";
  Strings paths{root_};
  for (const PartRow& row : layout) {
    paths.push_back(path(row.part));
    if (row.sharded) std::ranges::copy(folders_of(row.part), std::back_inserter(paths));
  }
  for (const Part part : {Part::journal, Part::locks}) {
    for (const std::string& name : list_folder(path(part))) paths.push_back(path(part, name));
  }
  for (const std::string& one : paths) {
    const auto status = status_of(one);
    if (status && access(one.c_str(), R_OK | W_OK) != 0) return one + " cannot be written";
    if (status && root && is_for_a_group(*root) &&
        ((status->st_mode & S_IWGRP) == 0 || (S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX) != 0)))
      return one + " cannot be changed by the others of its group";
  }
  return {};
}

mode_t CacheFolder::shared_rights() const {
  const auto status = status_of(root_);
  return status && is_for_a_group(*status) ? status->st_mode & 02775 : 0;
}

std::string CacheFolder::path(Part part, std::string_view name) const {
  if (name.empty()) return fmt::format("{}/{}", root_, name_of(part));
  if (row_of(part).sharded) return fmt::format("{}/{}/{}/{}", root_, name_of(part), name.substr(0, 2), name);
  return fmt::format("{}/{}/{}", root_, name_of(part), name);
}

Strings CacheFolder::folders_of(Part part) const {
  if (!row_of(part).sharded) return row_of(part).files.empty() ? Strings() : Strings{path(part)};
  Strings folders = list_folder(path(part));
  std::erase_if(folders, [](const std::string& name) { return name.size() != 2; });
  for (std::string& name : folders) name = path(part) + "/" + name;
  return folders;
}

void CacheFolder::look_again(Part part, std::string_view name) const {
  // A client believes in a file's absence until it sees that the folder has changed, and opening that makes it ask.
  for (const std::string& folder : {root_, path(part), folder_of(path(part, name))}) {
    if (DIR* opened = opendir(folder.c_str())) closedir(opened);
  }
}

void CacheFolder::make_folders_for(Part part, std::string_view name) const {
  if (name.empty()) return;
  const mode_t rights = shared_rights();
  if (make_one_folder(path(part), rights)) try_adding_to_gauge(block_size);
  if (row_of(part).sharded && make_one_folder(folder_of(path(part, name)), rights)) try_adding_to_gauge(block_size);
}

void CacheFolder::write(Part part, std::string_view name, std::string_view bytes) const {
  // Nobody else would come upon a name that holds a hash of ours.
  const bool holds_our_hash = is_key(name) || part == Part::sources;
  if (const std::string place = path(part, name); !holds_our_hash && exists(place) && !is_our_file(part, place))
    fail("{}: it is not a file of clkiln's, so it is not replaced", place);
  const mode_t rights = shared_rights();
  make_folders_for(part, name);
  if (make_one_folder(path(Part::tmp), rights)) try_adding_to_gauge(block_size);
  add_to_gauge(bytes.size());
  const auto fill = [&](const File& file) {
    if (rights != 0) fchmod(file.descriptor(), rights & 0666);
    file.write(bytes);
  };
  replace_file_by(path(part, name), fill, path(Part::tmp));
}

bool CacheFolder::try_write(Part part, std::string_view name, std::string_view bytes) const {
  try {
    write(part, name, bytes);
  } catch (const Error&) {
    return false;
  }
  return true;
}

bool CacheFolder::remove(Part part, std::string_view name) const {
  const std::string place = path(part, name);
  return is_our_file(part, place) && unlink(place.c_str()) == 0;
}

File CacheFolder::create(Part part, std::string_view name, int flags) const {
  const std::string wanted = path(part, name);
  const bool exclusive = (flags & O_EXCL) != 0;
  if (File present = exclusive ? File() : File::open(wanted, flags)) return present;
  make_folders_for(part, name);
  const mode_t rights = shared_rights() & 0666;
  // Another user may open it at once, so it gets its rights before its name.
  const std::string draft = rights != 0 ? folder_of(wanted) + "/" + temporary_name() : wanted;
  File file = File::open(draft, flags | O_CREAT);
  if (!file && !(exclusive && errno == EEXIST)) fail_errno(wanted);
  if (rights == 0) return file;
  fchmod(file.descriptor(), rights);
  const int error = link(draft.c_str(), wanted.c_str()) == 0 ? 0 : errno;
  unlink(draft.c_str());
  if (error == EEXIST && exclusive) return {};
  if (errno = error; error != 0 && error != EEXIST) fail_errno(wanted);
  return File::must_open(wanted, flags & ~O_EXCL);
}

uint64_t CacheFolder::append(Part part, std::string_view name, std::string_view bytes) const {
  const File file = create(part, name, O_WRONLY | O_APPEND);
  file.write(bytes);
  const auto size = std::max<uint64_t>(bytes.size(), std::max<off_t>(0, lseek(file.descriptor(), 0, SEEK_END)));
  try_adding_to_gauge(room_for(size) - room_for(size - bytes.size()));
  return size;
}

File CacheFolder::lock(std::string_view name, bool wait) const {
  File file = create(Part::locks, name, O_RDWR);
  return file.lock(wait) ? std::move(file) : File();
}

void CacheFolder::add_to_gauge(uint64_t bytes) const {
  if (bytes > 0) create(Part::gauge, "", O_WRONLY | O_APPEND).write(std::string(room_for(bytes) / block_size, '\0'));
}

void CacheFolder::try_adding_to_gauge(uint64_t bytes) const {
  try {
    add_to_gauge(bytes);
  } catch (const Error&) {
    return;
  }
}

uint64_t CacheFolder::gauge() const {
  const auto status = status_of(path(Part::gauge));
  return status ? static_cast<uint64_t>(status->st_size) * block_size : 0;
}

bool CacheFolder::is_measured() const {
  const File file = File::open(path(Part::gauge), O_RDONLY);
  return file && file.read_at(0, 1) == measured_mark;
}

void CacheFolder::set_gauge(uint64_t bytes) const {
  const File file = create(Part::gauge, "", O_WRONLY);
  file.write(measured_mark);
  if (ftruncate(file.descriptor(), static_cast<off_t>(bytes / block_size)) != 0) fail_errno(path(Part::gauge));
}

bool is_key(std::string_view text) {
  const auto count_in = [&](char first, char last) {  // counting has no branch for random digits to mislead
    return std::ranges::count_if(text, [&](char c) { return static_cast<unsigned char>(c - first) <= last - first; });
  };
  return text.size() == 64 && count_in('0', '9') + count_in('a', 'f') == 64;
}

}  // namespace clkiln
