// What the worker does for each type of job.
#pragma once

#include "runtime/build/runtime.h"

namespace clkiln {

/// What a task works with.
struct Assignment {
  const Job& job;
  /// Those of whoever runs the job. Most tasks take only the cache from them.
  const Settings& settings;
  /// It goes to the journal if it has a reason or took time.
  Event& event;

  /// With nothing that could change how the job's application built.
  Settings plain_settings() const;
};

// Each throws Error if it fails.
JobReport carry_out(const StoreTask& task, const Assignment& assignment);
JobReport carry_out(const LaunchCodeTask& task, const Assignment& assignment);
JobReport carry_out(const MachineCodeTask& task, const Assignment& assignment);
JobReport carry_out(const ProbeTask& task, const Assignment& assignment);
JobReport carry_out(const UploadTask& task, const Assignment& assignment);
JobReport carry_out(const WarmTask& task, const Assignment& assignment);
JobReport carry_out(const RebuildTask& task, const Assignment& assignment);

/// The installed device with this identity.
std::optional<Device> find_device(Runtime& runtime, const std::string& identity);

/// Builds a recorded `recipe`, after its inputs, with the headers that are there now. Throws Error unless that succeeds
/// and is cached. With a target, IGC compiles.
Recipe build_recorded(Runtime& runtime, Recipe recipe, const std::string& application, const Device& device,
                      const std::vector<Target>& targets = {});

/// Stores `task.entry` with machine code for `device`, or notes why it has none.
void add_machine_code(Runtime& runtime, const MachineCodeTask& task, const Device& device, Event& event);

}  // namespace clkiln
