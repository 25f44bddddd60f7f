// Files, as a guest in another program must use them: no inherited or standard descriptor, no signal, every write
// checked.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <utility>

#include "runtime/support/text.h"

namespace clkiln {

/// The system refused a call, which says nothing about the content of a file.
class SystemError : public Error {
 public:
  SystemError(const std::string& text, int number) : Error(text), number(number) {}
  const int number;
};

/// Throws a SystemError made of `subject` and errno.
[[noreturn]] void fail_errno(std::string_view subject);

/// An owned descriptor, closed on exec and never 0, 1 or 2.
class File {
 public:
  File() = default;
  explicit File(int descriptor, std::string name = {});
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  /// A closed File on failure, with errno set. Never waits, even for a FIFO.
  static File open(const std::string& path, int flags, mode_t mode = 0666);
  static File must_open(const std::string& path, int flags, mode_t mode = 0666);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  /// Lets go of the descriptor without closing it.
  void forget() { descriptor_ = -1; }
  struct stat status() const;
  /// Shorter than `size` only at the end of the file.
  std::string read_at(uint64_t offset, size_t size) const;
  /// Refuses what is not a regular file, or is larger than `limit`.
  std::string read_all(uint64_t limit = uint64_t{2} << 30) const;
  void write(std::string_view bytes) const;
  /// Waits until the disk has what was written, for a file that cannot be made again.
  void sync() const;
  /// A network file system may report a full quota only now.
  void close();
  /// Takes the advisory lock, which lasts until the File closes. Where the file system has no locks, everyone gets it.
  bool lock(bool wait) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

std::string read_file(const std::string& path);
std::optional<std::string> read_file_if_present(const std::string& path, uint64_t limit = uint64_t{2} << 30);
/// Readers see the old content or the new, never a part. The temporary file is beside `path`, or in `scratch_folder`.
/// Makes the folder that holds `path`, but not those above it: a cache that was deleted stays deleted.
void replace_file(const std::string& path, std::string_view bytes, const std::string& scratch_folder = {},
                  mode_t mode = 0666);
/// The same, for content that `fill` writes bit by bit.
void replace_file_by(const std::string& path, const std::function<void(const File&)>& fill,
                     const std::string& scratch_folder = {}, mode_t mode = 0666);
/// A name that no other process makes up, and by which a leftover of ours can be known.
std::string temporary_name();
/// Appends in one write, making folders as replace_file does.
void append_to_file(const std::string& path, std::string_view bytes);
/// Throws SystemError unless all that was printed has arrived. The descriptor itself stays open.
void close_standard_output();
/// One line on standard error, with the program's name in front.
void warn(std::string_view message) noexcept;
void write_standard_error(std::string_view bytes) noexcept;

std::optional<struct stat> status_of(const std::string& path);
bool exists(const std::string& path);
Time modified_at(const struct stat& status);
/// Differs after any change to the file, even one that restores its content and modification time.
std::string version_of(const struct stat& status);

/// Makes `path` with `mode`, and the folders above it.
void make_folders(const std::string& path, mode_t mode = 0777);
/// Sorted names; none if the folder is missing.
Strings list_folder(const std::string& path);
void remove_tree(const std::string& path) noexcept;

// std::filesystem, for paths that are kept as text.
std::string working_folder();
std::string absolute_path(const std::string& path);
/// With links resolved, or `path` itself if it does not exist.
std::string real_path(const std::string& path);
std::string folder_of(std::string_view path);
std::string name_of(std::string_view path);

/// A private folder that is removed with its content.
class TemporaryFolder {
 public:
  /// In TMPDIR.
  TemporaryFolder();
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove_tree(path_); }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace clkiln
