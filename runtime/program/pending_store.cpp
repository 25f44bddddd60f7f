#include "runtime/program/pending_store.h"

#include "runtime/cache/spool.h"
#include "runtime/support/system.h"

namespace clkiln {

PendingStore::~PendingStore() {
  for (const Entry& entry : entries_) mark_job_due(runtime_.cache.folder(), entry.key);
}

void PendingStore::store_now(cl_program program) {
  if (stored_.exchange(true)) return;
  Strings binaries = binaries_of(runtime_.cl, program, devices_);
  Event event{now_microseconds(), entries_[0].application, entries_[0].label};
  event.outcome = Outcome::background;
  for (size_t i = 0; i < entries_.size(); ++i) {
    // The finisher may have been quicker, and its entry is the richer one.
    if (exists(runtime_.cache.folder().path_of_key("entries", entries_[i].key))) continue;
    Entry entry = entries_[i];
    entry.binary = std::move(binaries[i]);
    runtime_.cache.store(entry, recipe_, event);
  }
  if (event.errors > 0) runtime_.cache.note(event);
}

}  // namespace clkiln
