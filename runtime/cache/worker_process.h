// How to start clkiln-worker for a cache.
#pragma once

#include "runtime/cache/folder.h"

namespace clkiln {

std::string worker_path();
/// This process's environment, less what would load the layer or another tool into the worker.
Strings worker_environment(const CacheFolder& cache);
/// Makes the loader open this driver alone.
void select_driver(Strings& variables, const std::string& library);

}  // namespace clkiln
