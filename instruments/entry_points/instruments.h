// The state of the instruments, and the entry points that each puts into the dispatch table.
#pragma once

#include "instruments/capture/capturer.h"
#include "instruments/timing/launch_times.h"
#include "layer/layer.h"

namespace clkiln {

struct AllInstruments : Instruments {
  void route(Dispatch& table) override;
  void* function_named(std::string_view name) override;
  void note_unknown_call(void* first_argument) override;
  void before_step() override;
  void end() override;

  /// Only under `clkiln run --profile` or `--trace`.
  std::unique_ptr<LaunchTimes> launch_times;
  /// What the application asked for, of each queue that has profiling only for our sake.
  HandleTable<cl_command_queue, std::vector<cl_queue_properties>> timed_queues;
  /// Only under `clkiln run --capture`.
  std::unique_ptr<Capturer> capturer;
  /// The event of each captured launch, by that which the application has got in its place.
  HandleTable<cl_event, OwnedEvent> captured_launches;
};

inline AllInstruments& instruments() { return static_cast<AllInstruments&>(*layer->instruments); }

void route_timing(Dispatch& table);
void route_capturing(Dispatch& table);
void route_shared_memory(Dispatch& table);
// They give null unless capturing has a function of that name.
void* capturing_function(std::string_view name);
void* shared_memory_function(std::string_view name);
/// Has what is known of launches saved when the process exits, while the driver is still there.
void collect_at_exit() noexcept;

}  // namespace clkiln
