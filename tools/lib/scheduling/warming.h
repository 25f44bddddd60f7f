// Making jobs of recorded recipes.
#pragma once

#include <set>

#include "runtime/jobs/job.h"

namespace clkiln {

/// One job for each recipe, however many devices and drivers have built it.
class WarmingJobs {
 public:
  WarmingJobs(Destination destination, std::vector<ProbeResult> absent)
      : destination_(std::move(destination)), absent_(std::move(absent)) {}
  void add(StoredRecipe stored);
  void add_all_of(const CacheFolder& cache);

  std::vector<Job> jobs;

 private:
  const Destination destination_;
  const std::vector<ProbeResult> absent_;
  std::set<std::string> seen_;
};

}  // namespace clkiln
