// The arguments of clBuildProgram, clCompileProgram and clLinkProgram: as they come, and checked.
#pragma once

#include "runtime/program/program_state.h"

namespace clkiln {

struct Call {
  cl_uint device_count = 0;
  const cl_device_id* devices = nullptr;
  const char* options = nullptr;
  BuildCallback callback = nullptr;
  void* user_data = nullptr;
  // Of clCompileProgram alone.
  cl_uint header_count = 0;
  const cl_program* headers = nullptr;
  const char** header_names = nullptr;

  std::string asked_options() const { return options != nullptr ? options : ""; }
  bool repeats_a_device() const;
};

/// The devices of `state` that `call` is for; nothing if the specification has the call refused.
std::optional<DeviceIds> devices_for(const Call& call, const ProgramState& state);

/// The order for `recipe` as `call` asks for it, on `devices` out of `available` ones.
Order order_for(Runtime& runtime, Recipe recipe, const Call& call, cl_context context, const DeviceIds& devices,
                const DeviceIds& available);

}  // namespace clkiln
