// Where a driver's binary is not all of its code, an entry also carries the files of the driver's own cache.
#pragma once

#include <list>

#include "runtime/compiler_interface/build_result.h"

namespace clkiln {

struct KeyedRequest;
struct Runtime;

/// Before the driver loads `entry`.
void offer_own_files(const KeyedRequest& keyed, const Record& entry);
/// Before a compile. The driver finds what it made for an earlier state of the program, and takes what still fits.
void offer_earlier_files(Runtime& runtime, const KeyedRequest& keyed, const Event& event);
/// After a compile.
void add_driver_files(const KeyedRequest& keyed, const Event& event, std::vector<Entry>& entries);

/// Adds to entries the files that the driver makes later, for kernels and launches.
class FileWatches {
 public:
  explicit FileWatches(Runtime& runtime) : runtime_(runtime) {}

  /// Also takes what earlier programs have got since.
  void follow(const KeyedRequest& keyed, const BuildResult& result, const Event& event);
  /// At the end of the process.
  void look_at_all() noexcept;
  std::mutex& mutex() { return mutex_; }

 private:
  struct Watch {
    std::shared_ptr<ProgramFiles> files;
    const OwnFiles* rules = nullptr;
    std::vector<CacheKey> keys;
    /// For what there may be to say.
    Event event;
    bool was_hit = false;
    /// How often it has been looked at since its program has gone.
    int late_looks = 0;
  };

  void take_news(Watch& watch);
  void explain_slow_hit(Watch& watch);

  Runtime& runtime_;
  std::mutex mutex_;
  std::list<Watch> watches_;
};

}  // namespace clkiln
