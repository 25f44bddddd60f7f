#include "tools/common/progress.h"

#include <unistd.h>

#include "runtime/support/files.h"

namespace clkiln {

Progress::Progress(std::string title, size_t total)
    : title_(std::move(title)), total_(total), shown_(total > 0 && isatty(STDERR_FILENO) != 0) {
  draw();
}

Progress::~Progress() {
  if (shown_) write_standard_error("\r\x1b[K");
}

void Progress::advance() {
  ++done_;
  draw();
}

void Progress::draw() const {
  constexpr size_t width = 30;
  if (!shown_) return;
  write_standard_error(fmt::format("\rclkiln: {} [{:<{}}] {}/{}", title_, std::string(width * done_ / total_, '#'),
                                   width, done_, total_));
}

}  // namespace clkiln
