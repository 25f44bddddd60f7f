// What `replay` and `test` say of their trials.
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

/// One line, for a report that is not right.
std::string reason_against(const Capture& capture, const ReplayReport& report);
/// The log of a build that has failed, or the first difference of each output. Each line starts with `title`.
std::string details_of(const Capture& capture, const std::string& title, const ReplayReport& report);
std::string words_for_time(const RoundTimes& times);
/// What the kernels have printed, and each text only once.
std::string printing_of(const std::vector<DeviceTrials>& all);

/// A column for each trial on each device.
std::string side_by_side(const Capture& capture, const std::vector<DeviceTrials>& all);
/// The right ones by their times, and then why the others have none.
std::string ranking(const Capture& capture, const DeviceTrials& sweep);
Json trials_as_json(const Capture& capture, const std::vector<DeviceTrials>& all);

std::string findings_as_text(const CheckedReplay& checked);
Json findings_as_json(const CheckedReplay& checked);

}  // namespace clkiln
