#include "runtime/support/os/watched_opens.h"

#include <fcntl.h>

#include <atomic>
#include <cstdarg>

#include "runtime/support/os/file.h"
#include "runtime/support/os/libraries.h"

namespace clkiln {
namespace {

std::atomic<OpenWatcher> the_watcher = nullptr;

/// Negative if the real file is to be opened.
int descriptor_of_stand_in(const char* path, int flags) noexcept {
  try {
    const std::optional<std::string> content = the_watcher.load()(path, (flags & O_ACCMODE) == O_RDONLY);
    if (!content) return -1;
    File file = File::create_in_memory();
    file.write(*content);
    file.rewind();
    const int descriptor = file.descriptor();
    file.forget();
    return descriptor;
  } catch (const std::exception&) {
    return -1;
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

}  // namespace

void watch_opens(const std::string& library, OpenWatcher watcher) {
  the_watcher = watcher;
  redirect_imports(library, {"open", "open64"}, reinterpret_cast<void*>(open_watched));
}

}  // namespace clkiln
