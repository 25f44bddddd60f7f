// What `replay` prints.
#pragma once

#include "tools/command/counters.h"
#include "tools/lib/replay/experiment.h"
#include "tools/lib/replay/oclgrind.h"

namespace clkiln {

struct DeviceTrials {
  std::string device;
  /// The first is the original.
  std::vector<Trial> trials;
};

/// A column for each trial on each device.
std::string side_by_side(const Capture& capture, const std::vector<DeviceTrials>& all);
/// The right ones by their times, and then why the others have none.
std::string ranking(const Capture& capture, const DeviceTrials& sweep);
Json trials_as_json(const Capture& capture, const std::vector<DeviceTrials>& all);

std::string findings_as_text(const CheckedReplay& checked);
Json findings_as_json(const CheckedReplay& checked);

}  // namespace clkiln
