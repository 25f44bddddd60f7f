#include "tools/lib/os/links_and_paths.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <filesystem>
#include "runtime/support/os/process.h"

namespace clkiln {

bool is_symbolic_link(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_symlink(path, missing);
}

void add_symbolic_link(const std::string& target, const std::string& path) {
  if (symlink(target.c_str(), path.c_str()) != 0 && errno != EEXIST) fail_errno(path);
}

bool set_modified_at(const std::string& path, Time time) {
  std::error_code error;
  std::filesystem::last_write_time(path, std::chrono::file_clock::from_sys(time), error);
  return !error;
}

void make_new_files_public() { umask(022); }

bool may_run(const std::string& path) { return access(path.c_str(), X_OK) == 0; }

std::string nearest_real_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(absolute_path(path), error);
  if (error) return path;
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

std::string way_between(std::string_view folder, std::string_view path) {
  return std::filesystem::path(path).lexically_relative(folder);
}

void remove_after_exit(const TemporaryFolder& folder) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno(folder.path());
  const File reading(ends[0]);
  const pid_t remover = fork();  // our end stays open for as long as we live
  if (remover < 0) fail_errno(folder.path());
  if (remover > 0) {
    setpgid(remover, remover);  // what kills our group must spare it
    return;
  }
  dup2(reading.descriptor(), STDIN_FILENO);
  close_all_descriptors(STDIN_FILENO + 1);
  char nothing = 0;
  while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR) continue;
  remove_tree(folder.path());
  _exit(0);
}

}  // namespace clkiln
