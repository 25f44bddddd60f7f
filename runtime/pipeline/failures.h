// Keeps what it takes to repeat a build that fails, or that ends its process.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// While it lives, the build is on record as one that has not ended.
class Attempt {
 public:
  Attempt(Runtime& runtime, const KeyedRequest& keyed, size_t index);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

 private:
  std::string path_;
};

bool has_failed_before(Runtime& runtime, const KeyedRequest& keyed, size_t index);
void keep_failure(Runtime& runtime, const KeyedRequest& keyed, size_t index, const BuildResult& result);

}  // namespace clkiln
