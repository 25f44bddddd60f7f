// An open file, as a guest in another program must use it: no inherited or standard descriptor, no signal, every write
// checked.
#pragma once

#include <optional>
#include <utility>

#include "runtime/support/text.h"

namespace clkiln {

/// The system refused a call, which says nothing about the content of a file.
class SystemError : public Error {
 public:
  SystemError(const std::string& text, int number) : Error(text), number_(number) {}
  /// Another client of NFS has removed or replaced the file.
  bool is_stale() const;
  /// The disk or a quota is full.
  bool is_for_lack_of_room() const;
  int number() const { return number_; }

 private:
  int number_;
};

/// Of this thread's latest call into the system that has failed.
std::string reason_of_last_failure();
/// Throws a SystemError made of `subject` and that reason.
[[noreturn]] void fail_errno(std::string_view subject);

/// The bits that chmod takes.
using Rights = uint32_t;
/// The numbers of a file's device and inode.
using FileId = std::pair<uint64_t, uint64_t>;

struct FileStatus {
  bool is_regular = false;
  bool is_folder = false;
  FileId id;
  uint64_t size = 0;
  /// It is open, but has no name any more.
  bool is_removed = false;
  uint32_t owner = 0;
  uint32_t group = 0;
  Rights rights = 0;
  Time modified_at;
  /// Of its content or its attributes. Nobody can set this time.
  std::chrono::sys_time<std::chrono::nanoseconds> changed_at;

  /// It belongs to this process's user.
  bool is_ours() const;
  /// Differs after any change to the file, even one that restores its content and modification time.
  std::string version() const;
};

enum class Access { read, read_unless_link, write, read_and_write, append, folder };

/// An owned descriptor, closed on exec and never 0, 1 or 2. Opening one never waits, even for a FIFO.
class File {
 public:
  static constexpr uint64_t usual_limit = uint64_t{2} << 30;

  File() = default;
  explicit File(int descriptor, std::string name = {});
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  /// A closed File on any failure.
  static File open(const std::string& path, Access access = Access::read);
  /// A closed File if there is none. Throws SystemError on any other failure.
  static File open_if_present(const std::string& path);
  static File must_open(const std::string& path, Access access = Access::read);
  /// Opens the file, after making it if it is missing.
  static File create(const std::string& path, Access access, Rights rights = 0666);
  /// A closed File if there is one already.
  static File create_new(const std::string& path, Access access, Rights rights = 0666);
  /// One on no disk. While it is open, this user's other processes reach it by its name.
  static File create_in_memory();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  FileStatus status() const;
  File duplicate() const;

  /// Shorter than `size` only at the end of the file.
  std::string read_at(uint64_t offset, size_t size) const;
  /// Refuses what is not a regular file, or is larger than `limit`.
  std::string read_all(uint64_t limit = usual_limit) const;
  /// Waits for the next bytes of a pipe. Empty at its end.
  std::string read_some() const;
  void write(std::string_view bytes) const;
  uint64_t position() const;
  void rewind() const;
  void resize(uint64_t size) const;
  /// Waits until the disk has what was written, for a file that cannot be made again.
  void sync() const;
  /// A network file system may report a full quota only now.
  void close();
  /// Lets go of the descriptor without closing it.
  void forget() { descriptor_ = -1; }

  /// Both do what the file's rights allow.
  void touch() const;
  void set_rights(Rights rights) const;

  /// The advisory lock lasts until the File closes. Where the file system has no locks, everyone gets it.
  void lock() const;
  [[nodiscard]] bool try_lock() const;
  /// Others can have this one at the same time, but not those two.
  void lock_shared() const;
  /// Closing is not enough if another thread has just forked.
  void unlock() const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

/// Nothing if the file is missing or out of reach.
std::optional<FileStatus> status_of(const std::string& path);
/// Writes all of `bytes` without raising SIGPIPE or SIGXFSZ, which would end the application.
bool write_quietly(int descriptor, std::string_view bytes);
/// Waits for up to `patience`, and returns those of `descriptors` that can be read. Negative ones are ignored.
std::vector<int> wait_until_readable(const std::vector<int>& descriptors, Duration patience);
[[nodiscard]] bool wait_until_writable(int descriptor, Duration patience);

}  // namespace clkiln
