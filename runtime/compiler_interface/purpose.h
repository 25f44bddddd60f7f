// Who a step is for. Each purpose holds what only that caller knows.
#pragma once

#include <functional>
#include <variant>

#include "runtime/cache/store/uses.h"

namespace clkiln {

/// An application's call. Kernels will be made and launched.
struct ApplicationStep {
  /// Some drivers answer differently then.
  bool has_callback = false;
  /// Called if the driver's call returns before its callback.
  const std::function<void()>* on_early_return = nullptr;
  /// Only the driver can refuse this call as it should be refused.
  bool driver_only = false;
  /// The code is to end up in the request's own program, whose earlier steps may show in the result.
  bool in_place = false;
  /// Why the cache is to be bypassed, if it is.
  std::string obstacle;
};

/// `clkiln build`. The result's records hold the binaries, as they do for all that follow.
struct OfflineStep {};

// Nobody waits for these. They count as the worker's time, and as neither hit nor miss.

/// A recipe that is built again without its application.
struct RecordedStep {
  /// Empty for this process's.
  Owner owner;
  /// The most that it may be shared.
  Sharing sharing = Sharing::allowed;
  /// Otherwise the binary after a hit may be lean.
  bool needs_full_binary = false;
};

/// What an application is expected to ask for.
struct GuessedStep {
  std::string application;
  /// The run that may ask for it. Empty if a thread has asked already, and waits.
  std::string run;
  /// It throws Bypass instead of waiting for another process that is building the same.
  bool gives_way = false;
  /// On a driver that compiles for each launch: the launches to expect, and whether any other is to be served too.
  Strings launch_shapes;
  bool needs_generic_code = true;
  /// As the plan has it. Zero if that is not known.
  Duration earlier_build_time{};
  /// The run of the thread that waits.
  std::string waiting_run;
  /// Set if its target is one that a probe has yet to confirm. It waits for so long, and returns whether the probe has
  /// passed. Throws Error if that has objected.
  std::function<bool(Duration)> await_probe;
};

using Purpose = std::variant<ApplicationStep, OfflineStep, RecordedStep, GuessedStep>;

}  // namespace clkiln
