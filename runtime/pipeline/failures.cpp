#include "runtime/pipeline/failures.h"

#include <algorithm>

#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/traces.h"
#include "runtime/pipeline/using.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

/// Returns whether it is on record, under the event's key.
bool write_failure(Runtime& runtime, const KeyedRequest& keyed, const Event& event, const BuildResult* result) {
  const BuildRequest& request = keyed.request;
  if (!keyed.inputs || request.is_in_background() || !keyed.stores) return false;
  const size_t index = std::ranges::find(keyed.keys, event.key) - keyed.keys.begin();
  FailedBuild failed;
  failed.stored = recipe_to_store(keyed, index, 0s);
  failed.has_ended = result != nullptr;
  if (result != nullptr && index < result->logs.size()) failed.log = result->logs[index];
  try {
    keep_headers(runtime.cache.folder(), request->recipe);
    runtime.cache.folder().write(Part::failures, event.key, seal(failed));
    return true;
  } catch (const Error&) {
    return false;  // storing an entry tells of such trouble
  }
}

}  // namespace

Attempt::Attempt(Runtime& runtime, const KeyedRequest& keyed, const Event& event) {
  if (write_failure(runtime, keyed, event, nullptr)) path_ = runtime.cache.folder().path(Part::failures, event.key);
}

Attempt::~Attempt() {
  if (!path_.empty()) remove_file(path_);
}

void keep_failure(Runtime& runtime, const KeyedRequest& keyed, const BuildResult& result, const Event& event) {
  write_failure(runtime, keyed, event, &result);
}

}  // namespace clkiln
