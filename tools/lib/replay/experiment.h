// Variants of a captured launch on one device: first whether each is right, and then how fast.
#pragma once

#include <list>

#include "tools/lib/replay/replayer.h"
#include "tools/lib/replay/timing.h"

namespace clkiln {

struct Trial {
  std::string name;
  Variant variant;
  ReplayReport report;
  /// Whether it has that report.
  bool is_checked = false;
  RoundTimes times;
  /// It was so slow that it has had fewer rounds than others.
  bool is_dropped = false;
  CLKILN_FIELDS(name, report, is_checked, times, is_dropped)

  bool is_right() const { return is_checked && report.is_right(); }
};

/// In each of its functions the first trial is the original. They throw Interruption, and go on from what `trials`
/// have.
class Experiment {
 public:
  struct Setup {
    const Capture& capture;
    const ReplayDevice& device;
    /// One of the device's. Further ones come and go.
    Replayer& worker;
    /// For each build with its runs.
    Duration timeout{};
    unsigned most_workers = 1;
  };
  using Progress = std::function<void(size_t done, size_t total)>;

  explicit Experiment(const Setup& setup);

  /// `on_result` is called whenever a trial has got its report.
  void check(
      std::vector<Trial>& trials, const Progress& on_result = [](size_t, size_t) {});
  /// The original is timed if it runs at all, and the others only if they are right. With zero `rounds`, there are as
  /// many as fit into `time_to_spend`. `on_round` is called between two.
  void time(
      std::vector<Trial>& trials, size_t rounds, Duration time_to_spend,
      const Progress& on_round = [](size_t, size_t) {}) const;
  /// After `check`: whether a variant had to write anything, even if the captured launch has changed nothing.
  bool has_spoiled_inputs() const { return !list_folder(scratch_.path()).empty(); }
  /// What each argument holds after a launch of `variant`. Throws Error.
  Strings outputs_of(const Variant& variant) const;

 private:
  ReplayOrder order_for(ReplayOrder::Task task, const Variant& variant) const;
  void check_original(Trial& original, uint32_t most_runs);
  void spoil_inputs(const Trial& original) const;
  void check_variants(std::vector<Trial>& trials, uint32_t most_runs, const Progress& on_result) const;
  bool needs_local_guard(const Trial& trial) const;
  void add_local_overruns(const ReplayReport& guarded, Trial& trial) const;
  void time_round(std::list<Trial*>& timed, const Trial& original) const;

  const Setup setup_;
  std::vector<OutputRule> rules_;
  const TemporaryFolder scratch_;
};

}  // namespace clkiln
