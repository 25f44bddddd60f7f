// Making jobs of recorded recipes.
#pragma once

#include <set>

#include "runtime/jobs/job.h"

namespace clkiln {

/// One job for each recipe, however many devices and drivers have built it.
class WarmingJobs {
 public:
  explicit WarmingJobs(Destination destination) : destination_(std::move(destination)) {}
  void add(StoredRecipe stored);
  void add_all_of(const CacheFolder& cache);

  std::vector<Job> jobs;

 private:
  const Destination destination_;
  std::set<std::string> seen_;
};

}  // namespace clkiln
