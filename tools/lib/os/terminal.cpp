#include "tools/lib/os/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <array>
#include <memory>
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

File copy_of_stream(int descriptor, const std::string& name) {
  return File(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), name);
}

File must_copy_stream(int descriptor, const std::string& name) {
  File copy = copy_of_stream(descriptor, name);
  if (!copy) fail_errno(name);
  return copy;
}

size_t width_of(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : SIZE_MAX;
}

}  // namespace

File standard_input() { return must_copy_stream(STDIN_FILENO, "standard input"); }

File standard_output() { return must_copy_stream(STDOUT_FILENO, "standard output"); }

std::string read_standard_input(uint64_t limit) {
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), stdin)) {
    bytes.append(block.data(), count);
    if (bytes.size() > limit) fail("standard input: it is over the limit of {}", readable_size(limit));
  }
  if (std::ferror(stdin) != 0) fail_errno("standard input");
  if (bytes.empty()) fail("standard input: it is empty");
  return bytes;
}

void close_standard_output() {
  if (std::fflush(stdout) != 0) fail_errno("standard output");
  if (File copy = copy_of_stream(STDOUT_FILENO, "standard output")) copy.close();
}

std::string output_during(const std::function<void()>& work, size_t limit) {
  const auto send_output_to = [](const File* file) {
    std::ignore = std::fflush(stdout);
    dup2(file->descriptor(), STDOUT_FILENO);
  };
  const File usual = standard_output();
  const File caught = File::create_in_memory();
  send_output_to(&caught);
  std::unique_ptr<const File, decltype(send_output_to)> way_back(&usual);
  work();
  way_back.reset();
  return caught.read_at(0, std::min(limit, caught.status().size));
}

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

size_t width_of_output() { return width_of(STDOUT_FILENO); }

size_t width_of_errors() { return width_of(STDERR_FILENO); }

std::string name_of_parent() {
  return std::string(trim(read_file_if_present(fmt::format("/proc/{}/comm", getppid())).value_or("")));
}

void write_to_stream(const std::string& path, std::string_view bytes) {
  File file(open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
  if (!file) fail_errno(path);
  file.write(bytes);
  file.close();
}

}  // namespace clkiln
