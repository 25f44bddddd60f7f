// What the worker does for each type of job.
#pragma once

#include "tools/worker/tasks/workbench.h"

namespace clkiln {

/// What a task works with.
struct Assignment {
  const Job& job;
  /// Those of whoever runs the job. Most tasks take only the cache from them.
  const Settings& settings;
  Workbench& bench;
  /// It goes to the journal if it has a reason or took time.
  Event& event;
  /// The finisher runs it, and nobody has asked for that.
  bool is_in_background = false;

  ProbeRequest probe_of(const std::string& device_identity) const;
};

// Each throws Error if it fails.
JobReport carry_out(const StoreTask& task, const Assignment& assignment);
JobReport carry_out(const MachineCodeTask& task, const Assignment& assignment);
JobReport carry_out(const ProbeTask& task, const Assignment& assignment);
JobReport carry_out(const UploadTask& task, const Assignment& assignment);
JobReport carry_out(const WarmTask& task, const Assignment& assignment);
JobReport carry_out(const RebuildTask& task, const Assignment& assignment);
JobReport carry_out(const AheadTask& task, const Assignment& assignment);
JobReport carry_out(const LaunchTask& task, const Assignment& assignment);
JobReport carry_out(const StartTask& task, const Assignment& assignment);

/// Builds the recorded recipe of `fields`, after its inputs, with the headers that are there now. `each` gets the
/// result of every step. Throws Error unless all succeed and are cached.
Recipe build_recorded(
    Runtime& runtime, BuildRequest::Fields fields,
    const std::function<void(const BuildResult&)>& each = [](const BuildResult&) {});

}  // namespace clkiln
