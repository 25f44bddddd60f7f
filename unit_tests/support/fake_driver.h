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
  std::atomic<int> live_programs = 0;
};

}  // namespace clkiln
