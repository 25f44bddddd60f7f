#include "runtime/support/os/streams.h"

#include <unistd.h>

namespace clkiln {
void write_standard_error(std::string_view bytes) noexcept { write_quietly(STDERR_FILENO, bytes); }

void warn(std::string_view message) noexcept {
  try {
    write_standard_error("clkiln: " + printable(message) + "\n");
  } catch (const std::bad_alloc&) {
    write_standard_error("clkiln: out of memory\n");
  }
}

}  // namespace clkiln
