// The kinds of LateCode.
#pragma once

#include "runtime/pipeline/late_code.h"

namespace clkiln {

struct DriverMemory {
  std::atomic<bool> has_asked_for_start_files = false;
  std::atomic<bool> has_sought_machine_code = false;
  /// That of a tiny first program, which waits for a second.
  std::atomic<std::shared_ptr<MachineCodeTask>> held_task;
};

std::shared_ptr<LateCode> late_code_of_pocl(Runtime& runtime);
std::shared_ptr<LateCode> late_code_of_mesa(Runtime& runtime, const KeyedRequest& keyed, Event& event);
std::shared_ptr<LateCode> late_code_of_nvidia(Runtime& runtime);

}  // namespace clkiln
