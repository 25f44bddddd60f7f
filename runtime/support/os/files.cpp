#include "runtime/support/os/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "runtime/support/os/system.h"

namespace clkiln {
namespace {

namespace fs = std::filesystem;

/// A write can raise SIGPIPE or SIGXFSZ, which would end the application. They are held back and discarded.
bool write_quietly(int descriptor, std::string_view bytes) {
  sigset_t ours;
  sigset_t before;
  sigemptyset(&ours);
  sigaddset(&ours, SIGPIPE);
  sigaddset(&ours, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &ours, &before);
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(static_cast<size_t>(written));
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (error == EPIPE || error == EFBIG) {
    const timespec at_once{};
    sigdelset(&ours, error == EPIPE ? SIGXFSZ : SIGPIPE);
    sigtimedwait(&ours, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return error == 0;
}

File open_making_folder(const std::string& path, int flags, mode_t mode) {
  File file = File::open(path, flags, mode);
  if (file) return file;
  if (errno == ENOENT) mkdir(folder_of(path).c_str(), 0777);
  return File::must_open(path, flags, mode);
}

}  // namespace

void fail_errno(std::string_view subject) {
  const int number = errno;
  throw SystemError(fmt::format("{}: {}", subject, std::strerror(number)), number);
}

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor >= 0 && descriptor <= STDERR_FILENO) {  // the application closed it, but may still print to it
    descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::close(descriptor);
  }
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  const int error = errno;
  if (descriptor_ >= 0) ::close(descriptor_);
  errno = error;
}

File File::open(const std::string& path, int flags, mode_t mode) {
  return File(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, mode), path);
}

File File::must_open(const std::string& path, int flags, mode_t mode) {
  File file = open(path, flags, mode);
  if (!file) fail_errno(path);
  return file;
}

struct stat File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail_errno(name_);
  return status;
}

std::string File::read_at(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor_, &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_errno(name_);
    if (count > 0) done += static_cast<size_t>(count);
  }
  bytes.resize(done);
  return bytes;
}

std::string File::read_all(uint64_t limit) const {
  const struct stat about = status();
  if (!S_ISREG(about.st_mode)) fail("{}: not a regular file", name_);
  const auto size = static_cast<uint64_t>(about.st_size);
  if (size > limit) fail("{}: over the limit of {}", name_, readable_size(limit));
  return read_at(0, size > 0 ? size : 4096);  // the files of /proc claim to be empty
}

void File::write(std::string_view bytes) const {
  if (!write_quietly(descriptor_, bytes)) fail_errno(name_);
}

void File::sync() const {
  const bool is_synced = fsync(descriptor_) == 0;
  if (!is_synced && errno != EINVAL && errno != EROFS) fail_errno(name_);  // those two are for pipes and terminals
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_errno(name_);
}

bool File::lock(bool wait) const {
  while (flock(descriptor_, LOCK_EX | (wait ? 0 : LOCK_NB)) != 0) {
    if (errno != EINTR) return errno != EWOULDBLOCK;
  }
  return true;
}

std::string read_file(const std::string& path) { return File::must_open(path, O_RDONLY).read_all(); }

std::optional<std::string> read_file_if_present(const std::string& path, uint64_t limit) {
  const File file = File::open(path, O_RDONLY);
  if (file) return file.read_all(limit);
  if (errno != ENOENT && errno != ENOTDIR) fail_errno(path);
  return std::nullopt;
}

void replace_file(const std::string& path, std::string_view bytes, const std::string& scratch_folder, mode_t mode) {
  replace_file_by(
      path, [&](const File& file) { file.write(bytes); }, scratch_folder, mode);
}

void replace_file_by(const std::string& path, const std::function<void(const File&)>& fill,
                     const std::string& scratch_folder, mode_t mode) {
  const std::string temporary = (scratch_folder.empty() ? folder_of(path) : scratch_folder) + "/" + temporary_name();
  try {
    File file = open_making_folder(temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
    fill(file);
    file.close();
    if (rename(temporary.c_str(), path.c_str()) == 0) return;
    if (errno == ENOENT) mkdir(folder_of(path).c_str(), 0777);
    if (rename(temporary.c_str(), path.c_str()) != 0) fail_errno(path);
  } catch (const Error& error) {
    unlink(temporary.c_str());
    throw Error(replace_all(error.what(), temporary, path));
  }
}

std::string temporary_name() {
  static std::atomic<unsigned> serial;
  return fmt::format(".clkiln-{}-{}-{}", getpid(), now().time_since_epoch().count(), serial++);
}

void append_to_file(const std::string& path, std::string_view bytes) {
  File file = open_making_folder(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
  file.write(bytes);
  file.close();
}

void close_standard_output() {
  if (std::fflush(stdout) != 0) fail_errno("standard output");
  if (File copy(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "standard output"); copy) copy.close();
}

void write_standard_error(std::string_view bytes) noexcept { write_quietly(STDERR_FILENO, bytes); }

void warn(std::string_view message) noexcept {
  try {
    write_standard_error("clkiln: " + printable(message) + "\n");
  } catch (const std::bad_alloc&) {
    write_standard_error("clkiln: out of memory\n");
  }
}

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool exists(const std::string& path) { return status_of(path).has_value(); }

Time modified_at(const struct stat& status) { return Time(duration_of(status.st_mtim)); }

std::string version_of(const struct stat& status) {
  return fmt::format("{}:{}:{}:{}:{}.{} ", status.st_dev, status.st_ino, status.st_size,
                     duration_of(status.st_mtim).count(), status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

void make_folders(const std::string& path, mode_t mode) {
  std::error_code ignored;  // the next call tells
  fs::create_directories(folder_of(path), ignored);
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) fail_errno(path);
}

Strings list_folder(const std::string& path) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator at(path, error); !error && at != fs::directory_iterator(); at.increment(error))
    names.push_back(at->path().filename());
  std::ranges::sort(names);
  return names;
}

void remove_tree(const std::string& path) noexcept {
  try {
    // Another process may add to it meanwhile.
    std::error_code error;
    for (int tries = 0; tries < 3 && (fs::remove_all(path, error), error); ++tries) continue;
  } catch (const std::bad_alloc&) {
    return;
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

std::string folder_of(std::string_view path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string name_of(std::string_view path) { return fs::path(path).filename(); }

TemporaryFolder::TemporaryFolder() : TemporaryFolder(variable("TMPDIR").empty() ? "/tmp" : variable("TMPDIR")) {}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(absolute_path(parent) + "/clkiln-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) fail_errno(path_);
}

}  // namespace clkiln
