// Builds that the cache knows of, by the names that users give: the start of a key, or a kernel's name.
#pragma once

#include "runtime/cache/store/entry.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct RecordedBuild {
  enum class State { built, evicted, failed, unfinished };

  CacheFolder cache{""};
  CacheKey key;
  State state = State::built;
  /// Only if it is `built`.
  std::optional<Entry> entry;
  /// An entry can come without one.
  std::optional<Recipe> recipe;
  KeyInputs key_inputs;
  std::string application;
  Time created_at{};
  std::string log;
  /// The key of its entry, which after a harmless edit is not its own.
  CacheKey stored_under;

  std::string device() const;
  /// Its name and version.
  std::string driver() const;
  std::string_view state_in_words() const;
  /// The names of its kernels, and the name of the program.
  Strings names() const;
};

/// An Error that goes on in further lines.
class ErrorWithList : public Error {
 public:
  ErrorWithList(const std::string& text, Strings lines) : Error(text), lines(std::move(lines)) {}
  const Strings lines;
};

/// Nothing if no build has that name. Throws ErrorWithList if several have.
std::optional<RecordedBuild> find_build(const Settings& settings, const std::string& name);
/// Those in the user's own cache that have failed or not ended, the latest first.
std::vector<RecordedBuild> failed_builds(const CacheFolder& cache);
/// The short keys and the names of the builds that were used last.
Strings names_of_latest_builds(const CacheFolder& cache);

/// As many digits of a key as `list` shows.
inline std::string short_key(const CacheKey& key) { return key.substr(0, 16); }

}  // namespace clkiln
