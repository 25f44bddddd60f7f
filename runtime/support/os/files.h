// Files and folders, by their paths.
#pragma once

#include <functional>

#include "runtime/support/os/file.h"

namespace clkiln {

bool exists(const std::string& path);
bool is_regular_file(const std::string& path);
/// Those of `paths` that exist, each file or folder once.
Strings distinct_files(Strings paths);
// Whether this process may do so.
bool may_write(const std::string& path);
bool may_read_and_write(const std::string& path);

std::string read_file(const std::string& path);
std::optional<std::string> read_file_if_present(const std::string& path, uint64_t limit = File::usual_limit);
/// Readers see the old content or the new, never a part. The temporary file is beside `path`, or in `scratch_folder`.
/// Makes the folder that holds `path`, but not those above it: a cache that was deleted stays deleted.
void replace_file(const std::string& path, std::string_view bytes, const std::string& scratch_folder = {},
                  Rights rights = 0666);
/// The same, for content that `fill` writes bit by bit.
void replace_file_by(const std::string& path, const std::function<void(const File&)>& fill,
                     const std::string& scratch_folder = {}, Rights rights = 0666);
/// Appends in one write, making folders as replace_file does.
void append_to_file(const std::string& path, std::string_view bytes);
/// Like File::create_new, but the file has exactly `rights`, whatever the umask, from the moment that it has its name.
File create_with_rights(const std::string& path, Access access, Rights rights);
/// A name that no other process makes up, and by which a leftover of ours can be known.
std::string temporary_name();

// These return whether they have done it.
bool remove_file(const std::string& path);
bool rename_file(const std::string& from, const std::string& to);
bool add_hard_link(const std::string& existing, const std::string& path);
bool touch(const std::string& path);
bool make_folder(const std::string& path, Rights rights = 0777);
/// Nobody ever sees it without `rights`.
bool make_folder_with_rights(const std::string& path, Rights rights);
bool remove_empty_folder(const std::string& path);
[[nodiscard]] bool try_enter_folder(const std::string& path);

void enter_folder(const std::string& path);
void set_rights(const std::string& path, Rights rights);
/// Makes `path` with `rights`, and the folders above it.
void make_folders(const std::string& path, Rights rights = 0777);
/// Sorted names; none if the folder is missing.
Strings list_folder(const std::string& path);
/// The length of all files in and below a folder.
uint64_t size_of_tree(const std::string& path);
/// A client of NFS believes in a file's absence until it sees that the folder has changed. This makes it ask.
void refresh_folder(const std::string& path);
void remove_tree(const std::string& path) noexcept;

// std::filesystem, for paths that are kept as text.
std::string working_folder();
std::string absolute_path(const std::string& path);
/// With links resolved, or `path` itself if it does not exist.
std::string real_path(const std::string& path);
/// `path`, or the nearest folder above it that exists.
std::string nearest_existing(std::string path);
/// Without `.` and `..`, by its text alone.
std::string normal_path(std::string_view path);
/// `path` itself if it is absolute.
std::string path_from(std::string_view folder, std::string_view path);
std::string folder_of(std::string_view path);
std::string name_of(std::string_view path);

inline constexpr Names temporary_folders_of_system = {"/tmp", "/var/tmp", "/dev/shm"};

/// A private folder that is removed with its content.
class TemporaryFolder {
 public:
  /// In TMPDIR, or if that takes none, in one of the system's folders.
  TemporaryFolder();
  explicit TemporaryFolder(const std::string& parent) : TemporaryFolder(Strings{parent}) {}
  /// In the first of `parents` that takes one.
  explicit TemporaryFolder(const Strings& parents);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove_tree(path_); }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace clkiln
