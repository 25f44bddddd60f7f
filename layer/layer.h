// The layer's state, and the entry points that each part of it puts into the dispatch table.
#pragma once

#include "layer/background_steps.h"
#include "layer/handle_table.h"
#include "runtime/capture/capturer.h"
#include "runtime/program/kernel.h"
#include "runtime/program/launch_times.h"

namespace clkiln {

using Programs = HandleTable<cl_program, Program>;

cl_int CL_API_CALL release_program(cl_program handle);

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
  /// Only under `clkiln run --profile` or `--trace`.
  std::unique_ptr<LaunchTimes> launch_times;
  /// What the application asked for, of each queue that has profiling only for our sake.
  HandleTable<cl_command_queue, std::vector<cl_queue_properties>> timed_queues;
  /// Only under `clkiln run --capture`.
  std::unique_ptr<Capturer> capturer;
  /// The event of each captured launch, by that which the application has got in its place.
  HandleTable<cl_event, OwnedEvent> captured_launches;
};

/// Never destroyed: applications call OpenCL from exit handlers.
inline Layer* layer = nullptr;

void route_programs(Dispatch& table);
void route_kernels(Dispatch& table);
void route_extensions(Dispatch& table);
void route_launches(Dispatch& table);
void route_queues(Dispatch& table);
void route_capturing(Dispatch& table);
void route_shared_memory(Dispatch& table);
// For an application that asks by name. They give null unless capturing has a function of that name.
void* capturing_function(std::string_view name);
void* shared_memory_function(std::string_view name);
/// The one for the platform of `context`, or null.
void* function_of_driver(const char* name, cl_context context);
/// Saves what is known of launches, while the driver is still there.
void end_launches();
/// Has that done when the process exits.
void collect_at_exit() noexcept;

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

}  // namespace clkiln
