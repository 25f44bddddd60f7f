// The arguments of clBuildProgram, clCompileProgram and clLinkProgram: as they come, and checked.
#pragma once

#include "runtime/program/program_state.h"

namespace clkiln {

/// They point into the application's memory, so they last no longer than its call.
struct ApiArguments {
  cl_uint device_count = 0;
  const cl_device_id* devices = nullptr;
  const char* options = nullptr;
  BuildCallback callback = nullptr;
  void* user_data = nullptr;
  // Of clCompileProgram alone.
  cl_uint header_count = 0;
  const cl_program* headers = nullptr;
  const char** header_names = nullptr;
  /// See ApplicationStep.
  const std::function<void()>* on_early_return = nullptr;

  std::string asked_options() const { return options != nullptr ? options : ""; }
  bool repeats_a_device() const;
};

/// How a call is to end. The application's callback may throw or end its thread, so the entry point runs it last, from
/// a frame that has nothing to unwind.
struct Ending {
  cl_int code = CL_SUCCESS;
  Delivery delivery;
  /// The entry point is to make the plain driver call instead, on `program`.
  bool is_plain = false;
  cl_program program = nullptr;
};

/// clBuildProgram, or with Step::compile, clCompileProgram.
cl_int call_driver(const Dispatch& cl, cl_program program, Step step, const ApiArguments& arguments);

/// The devices of `state` that the call is for; nothing if the specification has the call refused.
std::optional<DeviceIds> devices_for(const ApiArguments& arguments, const ProgramState& state);

/// What the call asks for: `recipe`, on `devices` out of `available` ones.
BuildRequest::Fields fields_for(Runtime& runtime, Recipe recipe, const ApiArguments& arguments, cl_context context,
                                const DeviceIds& devices, const DeviceIds& available);

}  // namespace clkiln
