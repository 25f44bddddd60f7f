// A driver of a few lines, for the status machine and for faults that no real driver shows on demand.
#pragma once

#include <gmock/gmock.h>

#include "runtime/support/opencl.h"

namespace clkiln {

/// One may exist at a time. It has two equal devices; a program's binary is its options.
class FakeDriver {
 public:
  FakeDriver();
  ~FakeDriver();

  /// The driver's compiler.
  MOCK_METHOD(cl_int, compile, (const std::string& options));

  Dispatch table{};
  cl_context context;
  DeviceIds devices;
  cl_device_id foreign_device;
  bool refuses_binaries = false;
  /// With a callback, a build returns at once and goes on in another thread.
  bool asynchronous = false;
  /// A build that fails calls back only when the test calls this.
  bool calls_back_late = false;
  std::function<void()> late_callback;
  std::atomic<int> live_programs = 0;
  /// The binary that was last loaded.
  static std::string loaded();
  /// Above zero while this thread is in the driver.
  static inline thread_local int depth = 0;
};

}  // namespace clkiln
