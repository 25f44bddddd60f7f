#include "runtime/cache/worker_process.h"

#include "runtime/support/os/libraries.h"
#include "runtime/support/os/system.h"
#include "runtime/support/own_variables.h"
#include "runtime/support/written_paths.h"

namespace clkiln {

std::string worker_path() {
  static const std::string& path = *new std::string(own_prefix() + "/libexec/clkiln-worker");
  return path;
}

Strings worker_environment(const CacheFolder& cache) {
  Strings variables = environment();
  for (const char* name : {"OPENCL_LAYERS", "LD_PRELOAD", "LD_AUDIT", run_journals_variable, run_name_variable})
    assign(variables, name, "");
  assign(variables, "CLKILN_CACHE_DIR", as_written_path(cache.root()));
  return variables;
}

void select_driver(Strings& variables, const std::string& library) {
  assign(variables, "OCL_ICD_VENDORS", library);    // ocl-icd's way
  assign(variables, "OCL_ICD_FILENAMES", library);  // the Khronos loader's
}

}  // namespace clkiln
