// The layer's state, and the entry points that each part of it puts into the dispatch table.
#pragma once

#include "layer/handle_table.h"
#include "runtime/program/kernel.h"

namespace clkiln {

struct Layer {
  Layer(const Dispatch& below, Settings settings) : next(below), runtime(next, std::move(settings)) {}

  const Dispatch next;
  Runtime runtime;
  /// A kernel counts as a reference to its program, which it can hand back to the application.
  HandleTable<cl_program, Program> programs;
  HandleTable<cl_kernel, Kernel> kernels;
};

/// Never destroyed: applications call OpenCL from exit handlers.
inline Layer* layer = nullptr;

void route_programs(Dispatch& table);
void route_kernels(Dispatch& table);
void route_extensions(Dispatch& table);

/// Starts to follow a program that the driver has made from IL, if it has.
cl_program follow_il(cl_program handle, cl_context context, const void* il, size_t size) noexcept;

/// No exception leaves the layer.
template <typename Function>
cl_int guarded(const Function& function) noexcept {
  try {
    return function();
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    warn(error.what());
    return CL_OUT_OF_RESOURCES;
  }
}

}  // namespace clkiln
