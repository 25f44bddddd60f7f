// Guesses the next steps of one run from those that it has taken. A guess becomes an ordinary entry under an ordinary
// key, so a wrong one costs only processor time.
#pragma once

#include <functional>

#include "tools/lib/scheduling/source_edits.h"

namespace clkiln {

class Guesser {
 public:
  using Plans = std::function<std::vector<Plan>(const std::string& identity)>;
  explicit Guesser(Plans plans_with) : plans_with_(std::move(plans_with)) {}

  /// The application has hit or missed.
  void see(const TrailRecord& step);
  /// The step that it will need soonest of those not yet begun, if there is one worth building. Where the
  /// application has a core of its own, its very next step is left to it for as long as there are others. With
  /// many cores, a step that would end after all others comes first.
  std::optional<PlanStep> next();
  /// The application has left the plan, so what is being built for it is of no use.
  bool is_refuted() const { return trust_ <= 0; }
  void give_up();
  /// How many guesses may run at once.
  size_t width() const;
  /// The miss that the guesses follow from.
  const TrailRecord& anchor() const { return anchor_; }

 private:
  static constexpr int most_plans_in_vain = 3;
  static constexpr int highest_trust = 4;

  struct Guess {
    PlanStep step;
    bool begun = false;
    bool reached = false;
    /// The link that takes it builds it.
    bool is_input = false;
  };

  /// With the edits that the run has shown so far.
  std::vector<Plan> plans_for(const TrailRecord& miss);
  bool follow_plan_from(const TrailRecord& miss);
  /// Those that are not yet begun, in the order of the plan.
  std::vector<Guess*> guesses_within_reach();
  /// The longest, if that takes longer than a worker's share of all.
  Guess* one_that_outlasts_all(const std::vector<Guess*>& open) const;

  const Plans plans_with_;
  TrailRecord anchor_;
  SourceEdits edits_;
  std::vector<Guess> guesses_;
  /// The identity, options and devices of each step so far. A hit tells no devices.
  std::set<std::tuple<std::string, std::string, Strings>> seen_;
  /// Each step that was foreseen adds one, and each miss that was not takes one.
  int trust_ = 0;
  int plans_in_vain_ = 0;
  size_t confirmed_ = 0;
};

}  // namespace clkiln
