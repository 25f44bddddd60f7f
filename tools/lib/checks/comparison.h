// The differential tester: plays a script on the bare driver and under the layer, and compares all that it saw.
#pragma once

#include "tools/lib/checks/script.h"
#include "tools/lib/checks/subject.h"
#include "tools/lib/upkeep/journal_sums.h"

namespace clkiln {

struct Difference {
  /// The name of the case, which for a random one is its seed.
  std::string name;
  /// The command, and the first line that differs.
  std::string description;
};

struct Comparison {
  size_t cases = 0;
  /// Cases that crash or hang the bare driver. They are compared up to that point.
  size_t cut_short = 0;
  /// Cases in which the layer's answers are those that the bare driver gave only when the case was played again, alone.
  size_t unsteady = 0;
  /// At most one for each case.
  std::vector<Difference> differences;
  Counters counters;
  /// What the journal says of the errors among those.
  Strings errors;
};

class Tester {
 public:
  /// `layer_variables` put an application under the layer that is to be tested.
  Tester(Subject subject, Strings layer_variables);

  /// Besides the player's commands, a script has `process [NAME=VALUE]...`, which starts the next process
  /// (docs/testers.md), and `case NAME`, which goes on in that case's folder with nothing left of earlier calls. `@`
  /// stands for that folder. Throws Error if the script is wrong, or if nothing could be played.
  Comparison compare(const Script& script) const;
  /// A part of `script` that still differs in the case `name`, and from which no one command can be taken unless the
  /// time ran out. Empty if the difference does not come again.
  Script shrink(const Script& script, const std::string& name, Duration patience) const;

 private:
  const Subject subject_;
  const Strings layer_variables_;
};

/// The worker's side: plays the cases of one process in `folder`, and appends to `report` what each command saw.
void play_cases(size_t device, const Script& script, const std::string& folder, const std::string& report);

}  // namespace clkiln
