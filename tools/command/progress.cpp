#include "tools/command/progress.h"

#include "runtime/support/os/files.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/os/terminal.h"

namespace clkiln {

std::function<void(size_t, size_t)> progress_bar(std::string title) {
  return [title = std::move(title)](size_t done, size_t total) {
    constexpr size_t width = 30;
    if (total == 0 || !errors_go_to_terminal()) return;
    write_standard_error(done == total ? "\r\x1b[K"
                                       : fmt::format("\rclkiln: {} [{:<{}}] {}/{}", title,
                                                     std::string(width * done / total, '#'), width, done, total));
  };
}

}  // namespace clkiln
