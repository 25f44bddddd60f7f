// A cache's folder: whether it can be trusted, and where things are in it (docs/formats.md).
#pragma once

#include "runtime/support/files.h"

namespace clkiln {

class CacheFolder {
 public:
  explicit CacheFolder(std::string root) : root_(std::move(root)) {}

  const std::string& root() const { return root_; }
  /// Why code from this folder must not be run; empty if it may be.
  std::string distrust() const;
  /// Like distrust, after making the folder if it is missing.
  std::string prepare() const;

  std::string path(std::string_view part) const { return fmt::format("{}/{}", root_, part); }
  std::string path(std::string_view part, std::string_view name) const {
    return fmt::format("{}/{}/{}", root_, part, name);
  }
  /// For parts with very many files, spread over 256 folders.
  std::string path_of_key(std::string_view part, std::string_view key) const;

  /// Replaces a file in the cache atomically.
  void write(const std::string& path, std::string_view bytes) const;
  /// For files that only save time.
  bool try_write(const std::string& path, std::string_view bytes) const;
  /// A closed File if the lock is held elsewhere and `wait` is false.
  File lock(std::string_view name, bool wait) const;

 private:
  std::string root_;
};

bool is_key(std::string_view text);

}  // namespace clkiln
