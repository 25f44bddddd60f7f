#include "runtime/pipeline/failures.h"

#include "runtime/cache/store/kept_headers.h"
#include "runtime/cache/store/traces.h"
#include "runtime/pipeline/using.h"
#include "runtime/support/envelope.h"

namespace clkiln {
namespace {

/// Returns whether it is on record, under the key of the device at `index`.
bool write_failure(Runtime& runtime, const KeyedRequest& keyed, size_t index, const BuildResult* result) {
  const BuildRequest& request = keyed.request;
  if (!keyed.inputs || request.is_in_background() || !keyed.stores) return false;
  FailedBuild failed;
  failed.stored = recipe_to_store(keyed, index, 0s);
  failed.has_ended = result != nullptr;
  if (result != nullptr && index < result->logs.size()) failed.log = result->logs[index];
  try {
    keep_headers(runtime.cache.folder(), request->recipe);
    runtime.cache.folder().write(Part::failures, keyed.keys[index], seal(failed));
    return true;
  } catch (const Error&) {
    return false;  // storing an entry tells of such trouble
  }
}

}  // namespace

Attempt::Attempt(Runtime& runtime, const KeyedRequest& keyed, size_t index) {
  if (write_failure(runtime, keyed, index, nullptr))
    path_ = runtime.cache.folder().path(Part::failures, keyed.keys[index]);
}

Attempt::~Attempt() {
  if (!path_.empty()) remove_file(path_);
}

bool has_failed_before(Runtime& runtime, const KeyedRequest& keyed, size_t index) {
  if (!keyed.inputs || !runtime.cache.usable()) return false;
  const std::string path = runtime.cache.folder().path(Part::failures, keyed.keys[index]);
  return read_record<FailedBuild>(path).value_or(FailedBuild()).has_ended;
}

void keep_failure(Runtime& runtime, const KeyedRequest& keyed, size_t index, const BuildResult& result) {
  write_failure(runtime, keyed, index, &result);
}

}  // namespace clkiln
