// The applications whose trails lie in the cache, as a scheduler sees them: it builds ahead for those that are running,
// and makes a plan of each that has ended abruptly.
#pragma once

#include "runtime/cache/remote.h"
#include "tools/lib/scheduling/guesser.h"
#include "tools/lib/scheduling/scheduler.h"

namespace clkiln {

class Runs {
 public:
  /// With `remote`, only the runs that have this destination count, and guesses are made for them.
  Runs(const Settings& settings, Scheduler& scheduler, std::optional<std::string> remote);

  /// Reads what is new in the trails, and starts and cancels guesses. Returns whether there is anything to stay for.
  [[nodiscard]] bool follow();
  /// For the runs that have ended. The scheduler must have no jobs left, since a plan is made of finished entries.
  /// Returns whether any run had ended.
  [[nodiscard]] bool make_plans();

 private:
  struct Run {
    Guesser guesser;
    std::vector<TrailRecord> records;
    uint64_t bytes_read = 0;
    Stopwatch quiet;
    bool ended = false;
  };

  Run& run_named(const std::string& name);
  void read_trail(const std::string& name, Run& run);
  /// Returns whether the run is one of those that count here.
  bool catch_up_with(const std::string& name, Run& run);
  void forget_runs_but(const Strings& names);
  void start_guesses();
  std::vector<Plan> plans_for(const std::string& name, const std::string& identity);
  bool start_guess(const std::string& name, Run& run);
  void note_guesses(const std::string& name, const JobReport& report);

  const Settings& settings_;
  const CacheFolder cache_;
  Scheduler& scheduler_;
  const std::optional<std::string> only_remote_;
  Remote remote_;
  std::set<std::string> asked_of_remote_;
  std::map<std::string, Run> runs_;
  /// Those that have ended, and whose trails may stay.
  std::set<std::string> unremovable_;
};

}  // namespace clkiln
