// The sources that an application has edited since it left a plan, so that the plan's steps can have them too.
#pragma once

#include "runtime/jobs/trail.h"

namespace clkiln {

class SourceEdits {
 public:
  /// Takes `miss` for an edit of the first program in `plan` that has its name, and that the run has not built.
  void learn(const TrailRecord& miss, const Plan& plan, const std::set<std::string>& identities_of_run);
  void apply_to(Plan& plan) const;

 private:
  struct Edit {
    std::string identity_before;
    SharedStrings before;
    std::string identity;
    SharedStrings after;
  };
  void apply_to(Recipe& recipe) const;

  std::vector<Edit> edits_;
};

}  // namespace clkiln
