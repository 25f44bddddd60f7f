// The key inputs of recent builds, by program name, kept only to explain later misses. Its size is bounded.
#pragma once

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/key/explanation.h"
#include "runtime/cache/store/entry.h"

namespace clkiln {

struct PastBuild {
  static constexpr std::string_view kind = "PAST";
  /// The step, and the lasting part of the program's label or else its application.
  std::string name;
  /// They may be blinded.
  std::string packed_key_inputs;
  std::string application;
  std::string run;
  /// Empty where it follows from the inputs.
  CacheKey key;
  std::string label;
  CLKILN_FIELDS(name, packed_key_inputs, application, run, key, label)

  static PastBuild of(const Event& event, const KeyInputs& key_inputs);
  static PastBuild of(const Entry& entry, const std::string& application);
};

/// Those that have the name of `build`, oldest first.
std::vector<PastBuild> past_builds(const CacheFolder& cache, const PastBuild& build);
/// The oldest comes first.
void remember_builds(const CacheFolder& cache, const std::vector<PastBuild>& builds);
/// Those of the applications that fit a shell pattern.
void forget_builds(const CacheFolder& cache, const std::string& applications);
/// Those of `past` that the build of `event` can be a later state of.
std::vector<EarlierBuild> earlier_states(const std::vector<PastBuild>& past, const Event& event,
                                         const KeyInputs& key_inputs);

// A remote has the latest upload of each source, and of each name in an application.
CacheKey remote_name_by_source(const KeyInputs& key_inputs);
CacheKey remote_name_by_label(const PastBuild& build);

}  // namespace clkiln
