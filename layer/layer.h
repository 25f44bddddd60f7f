// The layer's state, and the entry points that each part of it puts into the dispatch table.
#pragma once

#include "layer/background_steps.h"
#include "layer/handle_table.h"
#include "runtime/program/kernel.h"

namespace clkiln {

using Programs = HandleTable<cl_program, Program>;

cl_int CL_API_CALL release_program(cl_program handle);

/// What only some runs ask for: captures, times and a debugger. Their library holds the whole layer once more.
class Instruments {
 public:
  virtual ~Instruments() = default;
  /// Puts their entry points above the layer's own.
  virtual void route(Dispatch& table) = 0;
  /// For an application that asks by name. Null unless they have a function of that name.
  virtual void* function_named(std::string_view name) = 0;
  /// A function that we do not know has got this as its first argument.
  virtual void note_unknown_call(void* first_argument) = 0;
  /// They let go of the events that have ended, since an event can hold its kernel.
  virtual void before_step() = 0;
  /// The loader is going away.
  virtual void end() = 0;
};

struct Layer {
  Layer(const Dispatch& below, Settings settings) : next(below), runtime(next, std::move(settings)) {}

  /// Null for a program that we do not follow. Clears `handle` if the bare driver would no longer know it, so that
  /// passing it on gives the driver's refusal.
  std::shared_ptr<Program> program_for(cl_program& handle) {
    if (handle != nullptr) background.wait_for(handle);
    return program_as_it_is(handle);
  }
  /// The same, also while a step goes on in the background.
  std::shared_ptr<Program> program_as_it_is(cl_program& handle) {
    Programs::Row row = programs.row_of(handle);
    if (!row.object || row.references > 0 || !row.object->state()->row().hazards.forgets_released_programs)
      return row.object;
    handle = nullptr;
    return nullptr;
  }

  const Dispatch next;
  Runtime runtime;
  /// A kernel holds its program.
  Programs programs;
  HandleTable<cl_kernel, Kernel> kernels;
  BackgroundSteps background{release_program};
  /// Null in the library that every application loads.
  std::unique_ptr<Instruments> instruments;
};

/// Never destroyed: applications call OpenCL from exit handlers.
inline Layer* layer = nullptr;

void route_programs(Dispatch& table);
void route_kernels(Dispatch& table);
void route_extensions(Dispatch& table);
void route_launches(Dispatch& table);

/// The one for the platform of `context`, or null.
void* function_of_driver(const char* name, cl_context context);
/// Starts to follow a program that the driver has made from IL, if it has.
cl_program follow_il(cl_program handle, cl_context context, const void* il, size_t size) noexcept;

/// No exception of ours leaves the layer: it is counted, and `plain` makes the driver's call instead.
template <typename Ours, typename Plain>
auto guarded(const Ours& ours, const Plain& plain) {
  try {
    return ours();
  } catch (const std::exception& trouble) {
    layer->runtime.note_trouble(trouble);
  }
  return plain();
}

/// For work that the driver's call does not depend on.
template <typename Ours>
void guarded(const Ours& ours) {
  guarded(ours, [] {});
}

struct Enqueued {
  cl_int code = CL_SUCCESS;
  /// Null if the driver has refused the command.
  OwnedEvent event;
};

/// Calls `enqueue` with the place for an event. `wanted` is the application's, if it has any.
template <typename Enqueue>
Enqueued with_own_event(cl_event* wanted, const Enqueue& enqueue) {
  cl_event event = nullptr;
  const cl_int code = enqueue(wanted != nullptr ? wanted : &event);
  if (code == CL_SUCCESS && wanted != nullptr) {
    event = *wanted;
    layer->next.clRetainEvent(event);
  }
  return {code, {layer->next, event}};
}

}  // namespace clkiln
