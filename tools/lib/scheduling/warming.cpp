#include "tools/lib/scheduling/warming.h"

#include "runtime/cache/store/store.h"
#include "runtime/support/envelope.h"
#include "runtime/support/hash.h"
#include "tools/lib/upkeep/stored_files.h"

namespace clkiln {

std::string name_of_recipe(const StoredRecipe& stored) {
  Recipe bare = stored.recipe;
  bare.digest.clear();
  bare.hidden_macro.clear();
  bare.unused.clear();
  bare.files.clear();
  return digest(pack(bare) + stored.key_inputs.digest(Fact::About::header));
}

void WarmingJobs::add(StoredRecipe stored) {
  const std::string name = name_of_recipe(stored);
  if (seen_.insert(name).second)
    jobs.push_back(make_job(name, WarmTask{std::move(stored), absent_, fills_remote_}, {}, destination_));
}

void WarmingJobs::add_all_of(const CacheFolder& cache) {
  for (const StoredFile& file : stored_files(cache, Part::recipes)) {
    if (auto stored = read_record<StoredRecipe>(cache.path(Part::recipes, file.key))) add(std::move(*stored));
  }
}

}  // namespace clkiln
