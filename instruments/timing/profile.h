// How often each kernel of a run was launched, and how long it ran on its device.
#pragma once

#include "runtime/cache/folder.h"
#include "runtime/support/packing.h"

namespace clkiln {

/// How many times there were of each length, to within about one per cent.
class TimeCounts {
 public:
  void add(uint64_t nanoseconds);
  void add(const TimeCounts& more);
  /// The time that this share of all stays within. Zero if there is none.
  uint64_t quantile(double share) const;
  CLKILN_FIELDS(steps_)

 private:
  struct Step {
    uint32_t number = 0;
    uint64_t count = 0;
    CLKILN_FIELDS(number, count)
  };
  void add(const Step& more);

  /// Sorted.
  std::vector<Step> steps_;
};

/// Of one kernel of one build, in launches of one shape.
struct KernelTimes {
  std::string kernel;
  std::string device;
  /// That of the build which the kernel came from; empty if that was not cached.
  CacheKey key;
  uint64_t launches = 0;
  /// The launches whose time is known. The others failed, had not ended with their process, or have a driver that tells
  /// none.
  uint64_t timed = 0;
  uint64_t nanoseconds = 0;
  uint64_t longest = 0;
  /// The usual time in the command's previous run. Zero if there was none.
  uint64_t time_before = 0;
  std::string shape;
  std::string options;
  TimeCounts counts;
  /// Of this very build in the command's latest runs, without this one.
  std::vector<uint64_t> earlier_medians;
  /// The change since `time_before` is beyond the noise.
  bool has_changed = false;
  CLKILN_FIELDS(kernel, device, key, launches, timed, nanoseconds, longest, time_before, shape, options, counts,
                earlier_medians, has_changed)

  void add(const KernelTimes& more);
  /// The mean, for a record that has no counts.
  uint64_t median() const;
};

/// One launch, or one wait of the application's.
struct Span {
  std::string name;
  /// What it happened on.
  std::string track;
  std::string shape;
  Time start{};
  uint64_t nanoseconds = 0;
  /// That of its process.
  std::string run;
  CLKILN_FIELDS(name, track, shape, start, nanoseconds, run)
};

struct Profile {
  static constexpr std::string_view kind = "TIME";

  std::string application;
  Time time{};
  /// The one that took longest first.
  std::vector<KernelTimes> kernels;
  /// Only for a trace, and never in the cache.
  std::vector<Span> spans;
  CLKILN_FIELDS(application, time, kernels, spans)
};

}  // namespace clkiln
