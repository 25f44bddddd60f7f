// The command's side of a replay: the devices, and the workers that run kernels on them.
#pragma once

#include "runtime/cache/key/identity.h"
#include "runtime/support/os/helper.h"
#include "tools/lib/replay/rig.h"
#include "tools/lib/upkeep/all_uses.h"

namespace clkiln {

struct ReplayDevice {
  Device device;
  /// For a worker that sees its driver alone.
  Strings variables;
  uint64_t memory = 0;
};

/// Each of `wanted` is as choose_device takes it, or `all`. Without any it is the captured device, or else the first.
/// `variables` are those of its workers, from before any driver was loaded.
std::vector<ReplayDevice> replay_devices(const Settings& settings, const Strings& wanted, const Capture& capture,
                                         const Strings& variables);
/// On the captured driver, its workers get the variables that shaped the captured code. This warns of each that the
/// user has set otherwise, or that might do more than shape code.
void add_captured_variables(const Capture& capture, ReplayDevice& device);
/// This process's variables, with those that keep a worker's builds in the local cache.
Strings variables_for_replay(const Settings& settings);

/// One worker, which is replaced when it crashes or hangs.
class Replayer {
 public:
  explicit Replayer(Strings variables) : variables_(std::move(variables)) {}

  /// `meanwhile` is called several times a second. Throws Interruption.
  ReplayReport ask(
      const ReplayOrder& order, Duration timeout, const std::function<void()>& meanwhile = [] {});

  // For one who waits for several.
  void start(const ReplayOrder& order, Duration timeout);
  /// It can be read once the report is there.
  int descriptor() const { return worker_->descriptor(); }
  Duration time_left() const { return timeout_ - since_start_.elapsed(); }
  /// Without waiting any longer.
  ReplayReport take_report();

 private:
  const Strings variables_;
  Duration timeout_{};
  std::unique_ptr<Helper> worker_;
  Stopwatch since_start_;
};

}  // namespace clkiln
