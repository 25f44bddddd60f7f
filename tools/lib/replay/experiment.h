// Variants of a captured launch on one device: first whether each is right, and then how fast.
#pragma once

#include "tools/lib/replay/replayer.h"
#include "tools/lib/replay/timing.h"

namespace clkiln {

struct Trial {
  std::string name;
  Variant variant;
  ReplayReport report;
  RoundTimes times;
};

struct Experiment {
  const Capture& capture;
  const ReplayDevice& device;
  Tolerance tolerance;
  /// For each build with its runs.
  Duration timeout{};
  unsigned most_workers = 1;
  /// Zero for as many as fit into a few seconds.
  size_t rounds = 0;
  std::function<void(size_t done, size_t total)> on_checking = [](size_t, size_t) {};
  std::function<void(size_t done, size_t total)> on_timing = [](size_t, size_t) {};

  /// The first trial is the original. That is timed if it runs at all, and the others only if they are right.
  void run(std::vector<Trial>& trials) const;
};

}  // namespace clkiln
