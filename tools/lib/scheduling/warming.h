// Making jobs of recorded recipes.
#pragma once

#include <set>

#include "runtime/jobs/job.h"

namespace clkiln {

/// The same for all devices and drivers that have built it.
std::string name_of_recipe(const StoredRecipe& stored);

/// One job for each recipe, however many devices and drivers have built it.
class WarmingJobs {
 public:
  WarmingJobs(Destination destination, std::vector<ProbeResult> absent, bool fills_remote = false)
      : destination_(std::move(destination)), absent_(std::move(absent)), fills_remote_(fills_remote) {}
  void add(StoredRecipe stored);
  void add_all_of(const CacheFolder& cache);

  std::vector<Job> jobs;

 private:
  const Destination destination_;
  const std::vector<ProbeResult> absent_;
  const bool fills_remote_;
  std::set<std::string> seen_;
};

}  // namespace clkiln
