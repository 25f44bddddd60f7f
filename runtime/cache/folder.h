// A cache's folder: whether it can be trusted, and how its files are found and written.
#pragma once

#include "runtime/cache/layout.h"
#include "runtime/support/os/files.h"

namespace clkiln {

/// 64 hexadecimal digits.
using CacheKey = std::string;
bool is_key(std::string_view text);

class CacheFolder {
 public:
  explicit CacheFolder(std::string root) : root_(std::move(root)) {}

  const std::string& root() const { return root_; }
  /// Why code from this folder must not be run; empty if it may be.
  std::string distrust() const;
  /// Like distrust, after making the folder if it is missing.
  std::string prepare() const;
  /// It belongs to a Unix group, and everything in it is made writable by that group, whatever the umask.
  bool is_shared() const { return shared_rights() != 0; }

  std::string path(Part part, std::string_view name = {}) const;
  /// The folders that hold the part's files.
  Strings folders_of(Part part) const;
  /// Makes a client of NFS forget that it did not find this file.
  void look_again(Part part, std::string_view name) const;

  /// Replaces a file atomically. Throws Error if somebody else's file has the name, or the disk is nearly full.
  void write(Part part, std::string_view name, std::string_view bytes) const;
  /// For files that only save time.
  bool try_write(Part part, std::string_view name, std::string_view bytes) const;
  /// Returns whether the file was ours, and has gone.
  bool remove(Part part, std::string_view name) const;
  /// Appends in one write, and returns the file's new size.
  uint64_t append(Part part, std::string_view name, std::string_view bytes) const;
  /// The same for a file of this cache that is open already.
  uint64_t append(const File& file, std::string_view bytes) const;
  /// Makes the file if it is missing.
  File create(Part part, std::string_view name, Access access) const;
  /// A closed File if there is one already.
  File create_new(Part part, std::string_view name, Access access) const;
  /// The lock lasts as long as the File. A closed File if the lock is held elsewhere.
  [[nodiscard]] File try_lock(std::string_view name) const;
  /// Makes the folders that are to hold this file, but never the cache's own: one that was deleted stays deleted.
  void make_folders_for(Part part, std::string_view name) const;

  // The gauge is a file whose length tells the folder's size. Appending needs no lock, and reading needs no sum.

  /// The room that the folder takes. It does not fall when files go, and costs one `stat`.
  uint64_t gauge() const;
  /// Whether the gauge was ever set from the files themselves.
  bool is_measured() const;
  void set_gauge(uint64_t bytes) const;

 private:
  /// Those of the root if it is shared, and otherwise zero.
  Rights shared_rights() const;
  void make_subfolder(const std::string& folder, Rights rights) const;
  void add_to_gauge(uint64_t bytes) const;
  /// For folders and the journal, which must be able to tell that the gauge is broken.
  void try_adding_to_gauge(uint64_t bytes) const;

  std::string root_;
};

inline constexpr uint64_t block_size = 4096;
/// The most that folders, locks and counters take.
inline constexpr uint64_t size_of_empty_cache = 128 << 10;
/// The room that a file of this length takes on a usual disk.
constexpr uint64_t room_for(uint64_t bytes) { return (bytes + block_size - 1) / block_size * block_size; }

}  // namespace clkiln
