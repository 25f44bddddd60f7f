#include "runtime/cache/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <cerrno>
#include <cstring>

namespace clkiln {

std::string CacheFolder::distrust() const {
  if (root_.empty()) return "there is no cache folder: set HOME or cache_dir";
  const auto status = status_of(root_);
  if (!status) return fmt::format("{}: {}", root_, std::strerror(errno));
  if (!S_ISDIR(status->st_mode)) return root_ + " is not a folder";
  if (status->st_uid != geteuid() && status->st_uid != 0) return root_ + " is not trusted: it belongs to another user";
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

std::string CacheFolder::path_of_key(std::string_view part, std::string_view key) const {
  return fmt::format("{}/{}/{}/{}", root_, part, key.substr(0, 2), key);
}

void CacheFolder::write(const std::string& path, std::string_view bytes) const {
  if (const std::string part = folder_of(folder_of(path)); part.size() > root_.size()) mkdir(part.c_str(), 0777);
  replace_file(path, bytes, this->path("tmp"));
}

bool CacheFolder::try_write(const std::string& path, std::string_view bytes) const {
  try {
    write(path, bytes);
  } catch (const Error&) {
    return false;
  }
  return true;
}

File CacheFolder::lock(std::string_view name, bool wait) const {
  mkdir(path("locks").c_str(), 0777);
  File file = File::must_open(path("locks", name), O_RDWR | O_CREAT);
  return file.lock(wait) ? std::move(file) : File();
}

bool is_key(std::string_view text) {
  const auto count_in = [&](char first, char last) {  // counting has no branch for random digits to mislead
    return std::ranges::count_if(text, [&](char c) { return static_cast<unsigned char>(c - first) <= last - first; });
  };
  return text.size() == 64 && count_in('0', '9') + count_in('a', 'f') == 64;
}

}  // namespace clkiln
