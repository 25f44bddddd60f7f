// The driver gets a callback of ours in place of the application's, which must not run before our own state is right.
#pragma once

#include <functional>

#include "runtime/support/opencl.h"

namespace clkiln {

/// Whether the driver called back. Drivers differ in that, so the application is called exactly if we were.
struct Notice {
  bool given = false;
  /// What a link called back with. After a failure, it may be a program that the call does not return.
  OwnedProgram program;
};

using DriverCall = std::function<cl_int(BuildCallback, void* user_data)>;

/// Makes `call`, with a callback if `wanted`. If the driver carries on in the background, waits for it.
cl_int call_and_wait(const Dispatch& cl, bool wanted, const DriverCall& call, Notice& notice,
                     bool keep_program = false);

}  // namespace clkiln
