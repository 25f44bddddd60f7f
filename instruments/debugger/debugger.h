// What is told of sources and kernels: a plug-in, or our own keeper of files.
#pragma once

#include <memory>

#include "runtime/cache/folder.h"
#include "runtime/support/opencl.h"
#include "tools/lib/binaries/kernel_info.h"

namespace clkiln {

struct KernelDebugData {
  std::string name;
  /// These come only from IGC.
  std::string isa;
  DebugData data;
};

class Debugger {
 public:
  virtual ~Debugger() = default;
  virtual bool wants_unoptimized_code() = 0;
  /// Returns the file name that the compiler is to use, if any.
  virtual std::string notify_source(cl_device_id device, const std::string& text) = 0;
  /// `stem` is the program's stable name.
  virtual void notify_kernel(cl_device_id device, cl_program program, const std::string& stem,
                             const KernelDebugData& kernel) = 0;
  /// The process is ending, or its loader is.
  virtual void forget_devices() {}
};

/// Null if the plug-in says that it is not active. Throws Error if it cannot be used.
std::unique_ptr<Debugger> load_plug_in(const std::string& path);
/// Keeps each source in `cache`, with its kernels' debug ELF files beside it.
std::unique_ptr<Debugger> built_in_debugger(const CacheFolder& cache);

}  // namespace clkiln
