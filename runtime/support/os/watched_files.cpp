#include "runtime/support/os/watched_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>

#include "runtime/support/os/file.h"
#include "runtime/support/os/libraries.h"

namespace clkiln {
namespace {

std::atomic<OpenWatcher> open_watcher = nullptr;
std::atomic<PathWatcher> lookup_watcher = nullptr;
std::atomic<PathWatcher> rename_watcher = nullptr;

/// Negative if the real file is to be opened.
int descriptor_of_stand_in(const char* path, int flags) noexcept {
  try {
    const std::optional<std::string> content = open_watcher.load()(path, (flags & O_ACCMODE) == O_RDONLY);
    if (!content) return -1;
    File file = File::create_in_memory();
    file.write(*content);
    file.rewind();
    const int descriptor = file.descriptor();
    file.forget();
    return descriptor;
  } catch (const std::exception&) {
    return -1;  // the driver then opens its own file
  }
}

int open_watched(const char* path, int flags, ...) {  // NOLINT(cert-dcl50-cpp): it stands for open
  mode_t rights = 0;
  if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    va_list more;
    va_start(more, flags);
    rights = va_arg(more, mode_t);  // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(more);
  }
  const int stand_in = path != nullptr ? descriptor_of_stand_in(path, flags) : -1;
  return stand_in >= 0 ? stand_in : open64(path, flags, rights);
}

void tell_watcher(PathWatcher watcher, const char* path) noexcept {
  try {
    if (path != nullptr) watcher(path);
  } catch (const std::exception&) {
    return;  // the library goes on as it would without us
  }
}

int access_watched(const char* path, int wanted) {
  tell_watcher(lookup_watcher, path);
  return access(path, wanted);
}

int rename_watched(const char* from, const char* to) {
  const int result = rename(from, to);
  if (result == 0) tell_watcher(rename_watcher, to);
  return result;
}

}  // namespace

void watch_opens(const std::string& library, OpenWatcher watcher) {
  open_watcher = watcher;
  redirect_imports(library, {"open", "open64"}, reinterpret_cast<void*>(open_watched));
}

void watch_lookups(const std::string& library, PathWatcher watcher) {
  lookup_watcher = watcher;
  redirect_imports(library, {"access"}, reinterpret_cast<void*>(access_watched));
}

void watch_renames(const std::string& library, PathWatcher watcher) {
  rename_watcher = watcher;
  redirect_imports(library, {"rename"}, reinterpret_cast<void*>(rename_watched));
}

}  // namespace clkiln
