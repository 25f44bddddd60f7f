#include "runtime/pipeline/pending_store.h"

#include "runtime/cache/store/withholding.h"
#include "runtime/drivers/asking.h"

namespace clkiln {

PendingStore::~PendingStore() {
  try {
    for (const Entry& entry : entries_) runtime_.spool.mark_due(entry.key);
  } catch (const std::bad_alloc&) {
    return;  // the job becomes due by itself
  }
}

void PendingStore::store_now(cl_program program) {
  if (stored_.exchange(true)) return;
  const Stopwatch asking;
  Strings binaries = binaries_of(runtime_.cl, program, devices_);
  const Duration time_for_binaries = asking.elapsed();
  Event event{now(), entries_[0].application, entries_[0].label};
  event.outcome = Outcome::background;
  for (size_t i = 0; i < entries_.size(); ++i) {
    Entry entry = entries_[i];
    set_binary(entry, std::move(binaries[i]), recipe_);
    entry.build_time += time_for_binaries;
    const std::optional<Entry> stored = runtime_.cache.find(entry.key, event);
    if (!stored || !stored->makes_needless(entry)) runtime_.store(entry, recipe_, event);
  }
  if (event.errors > 0) runtime_.note(event);
}

}  // namespace clkiln
