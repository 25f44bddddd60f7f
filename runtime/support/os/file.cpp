#include "runtime/support/os/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace clkiln {
namespace {

File open_with(const std::string& path, Access access, int more_flags = 0, Rights rights = 0) {
  constexpr std::array<int, 6> flags{O_RDONLY, O_RDONLY | O_NOFOLLOW, O_WRONLY,
                                     O_RDWR,   O_WRONLY | O_APPEND,   O_RDONLY | O_DIRECTORY};
  const int all_flags = flags.at(static_cast<size_t>(access)) | more_flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  return File(open(path.c_str(), all_flags, rights), path);
}

FileStatus status_from(const struct stat& status) {
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return {.is_regular = S_ISREG(status.st_mode),
          .is_folder = S_ISDIR(status.st_mode),
          .id = {status.st_dev, status.st_ino},
          .size = static_cast<uint64_t>(status.st_size),
          .is_removed = status.st_nlink == 0,
          .owner = status.st_uid,
          .group = status.st_gid,
          .rights = status.st_mode & 07777,
          .modified_at = Time(duration_of(status.st_mtim)),
          .changed_at = decltype(FileStatus::changed_at)(changed)};
}

bool take_lock(int descriptor, int flags) {
  while (flock(descriptor, flags) != 0) {
    if (errno != EINTR) return errno != EWOULDBLOCK;
  }
  return true;
}

}  // namespace

bool SystemError::is_stale() const { return number_ == ESTALE; }

bool SystemError::is_for_lack_of_room() const { return number_ == ENOSPC || number_ == EDQUOT; }

std::string reason_of_last_failure() { return std::strerror(errno); }

void fail_errno(std::string_view subject) {
  const int number = errno;
  throw SystemError(fmt::format("{}: {}", subject, std::strerror(number)), number);
}

bool FileStatus::is_ours() const { return owner == geteuid(); }

std::string FileStatus::version() const {
  return fmt::format("{}:{}:{}:{}:{} ", id.first, id.second, size, modified_at.time_since_epoch().count(),
                     changed_at.time_since_epoch().count());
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

File File::open(const std::string& path, Access access) { return open_with(path, access); }

File File::open_if_present(const std::string& path) {
  File file = open(path);
  if (!file && errno != ENOENT && errno != ENOTDIR) fail_errno(path);
  return file;
}

File File::must_open(const std::string& path, Access access) {
  File file = open(path, access);
  if (!file) fail_errno(path);
  return file;
}

File File::create(const std::string& path, Access access, Rights rights) {
  File file = open_with(path, access, O_CREAT, rights);
  if (!file) fail_errno(path);
  return file;
}

File File::create_new(const std::string& path, Access access, Rights rights) {
  File file = open_with(path, access, O_CREAT | O_EXCL, rights);
  if (!file && errno != EEXIST) fail_errno(path);
  return file;
}

File File::create_in_memory() {
  File file(memfd_create("clkiln", MFD_CLOEXEC));
  if (!file) fail_errno("a file in memory");
  file.name_ = fmt::format("/proc/{}/fd/{}", getpid(), file.descriptor());
  return file;
}

FileStatus File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail_errno(name_);
  return status_from(status);
}

File File::duplicate() const {
  File copy(fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), name_);
  if (!copy) fail_errno(name_);
  return copy;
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
  const FileStatus about = status();
  if (!about.is_regular) fail("{}: not a regular file", name_);
  const auto check_size = [&](uint64_t size) {
    if (size > limit) fail("{}: over the limit of {}", name_, readable_size(limit));
  };
  check_size(about.size);
  if (about.size > 0) return read_at(0, about.size);
  // The files of /proc claim to be empty, so only reading finds their end.
  std::string bytes;
  for (size_t asked = 4096;; asked *= 2) {
    const std::string block = read_at(bytes.size(), asked);
    bytes += block;
    check_size(bytes.size());
    if (block.size() < asked) return bytes;
  }
}

std::string File::read_some() const {
  fcntl(descriptor_, F_SETFL, 0);
  std::string block(1 << 16, '\0');
  const ssize_t size = read(descriptor_, block.data(), block.size());
  if (size < 0) fail_errno(name_);
  block.resize(size);
  return block;
}

void File::write(std::string_view bytes) const {
  if (!write_quietly(descriptor_, bytes)) fail_errno(name_);
}

uint64_t File::position() const { return std::max<off_t>(0, lseek(descriptor_, 0, SEEK_CUR)); }

void File::rewind() const { lseek(descriptor_, 0, SEEK_SET); }

void File::resize(uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail_errno(name_);
}

void File::sync() const {
  const bool is_synced = fsync(descriptor_) == 0;
  if (!is_synced && errno != EINVAL && errno != EROFS) fail_errno(name_);  // those two are for pipes and terminals
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_errno(name_);
}

void File::touch() const { futimens(descriptor_, nullptr); }

void File::set_rights(Rights rights) const { fchmod(descriptor_, rights); }

void File::lock() const { take_lock(descriptor_, LOCK_EX); }

void File::lock_shared() const { take_lock(descriptor_, LOCK_SH); }

bool File::try_lock() const { return take_lock(descriptor_, LOCK_EX | LOCK_NB); }

void File::unlock() const { flock(descriptor_, LOCK_UN); }

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return status_from(status);
}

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

std::vector<int> wait_until_readable(const std::vector<int>& descriptors, Duration patience) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  poll(watched.data(), watched.size(), std::chrono::ceil<std::chrono::milliseconds>(patience).count());
  std::vector<int> readable;
  for (const pollfd& one : watched) {
    if (one.revents != 0) readable.push_back(one.fd);
  }
  return readable;
}

bool wait_until_writable(int descriptor, Duration patience) {
  pollfd watched{descriptor, POLLOUT, 0};
  return poll(&watched, 1, std::chrono::ceil<std::chrono::milliseconds>(patience).count()) > 0;
}

}  // namespace clkiln
