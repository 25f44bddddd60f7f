// Whether our call of IGC makes what a driver makes. A probe finds out once for each build of both.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "runtime/cache/build_cache.h"
#include "runtime/model/targets.h"

namespace clkiln {

struct Verdict {
  static constexpr std::string_view kind = "VERD";
  /// Empty if the two are equal.
  std::string objection;
  /// Without a name if IGC cannot compile for the device at all.
  Target target;
  CLKILN_FIELDS(objection, target)
};

void remember_verdict(const CacheFolder& cache, const std::string& key, const Verdict& verdict);

class Verdicts {
 public:
  explicit Verdicts(BuildCache& cache) : cache_(cache) {}

  /// Nothing until a probe has answered.
  std::optional<Verdict> known(const Device& device) const;
  /// Runs the probe if need be.
  Verdict await(const Device& device);
  /// Leaves the probe to the finisher.
  void request(const Device& device);

 private:
  BuildCache& cache_;
  /// For a cache that cannot be written.
  mutable std::mutex mutex_;
  std::map<std::string, Verdict> awaited_;
};

}  // namespace clkiln
