// What one run of an application built, apart from all others that share its cache.
#pragma once

#include <map>

#include "tools/command/advice.h"
#include "tools/command/counters.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

class RunSummary {
 public:
  /// `time_after` is how long the command went on after its application.
  RunSummary(const std::vector<Event>& events, const std::vector<Event>& journal, Duration time_after);

  std::string text(size_t width) const;
  Json json() const;
  /// The builds that would have hit in a warm cache. A build that fails is never stored, and is not among them.
  int64_t cold_builds() const { return cold_builds_; }

 private:
  struct Tally {
    int64_t count = 0;
    std::string example;
  };

  std::string headline() const;

  Counters counters_;
  std::optional<Advice> advice_;
  int64_t cold_builds_ = 0;
  std::map<std::pair<Outcome, std::string>, Tally> causes_;
  /// How often each came.
  std::map<std::string, int64_t> troubles_;
};

}  // namespace clkiln
