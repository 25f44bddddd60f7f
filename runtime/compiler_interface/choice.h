// Which back end gets a step.
#pragma once

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/compiler_interface/helper_compiler.h"
#include "runtime/compiler_interface/probes.h"

namespace clkiln {

struct BackEnd {
  /// Null if the settings insist on one that cannot compile for the device.
  CompilerInterface* compiler = nullptr;
  /// What `explain` is to say of the choice.
  std::string reason;
  /// For one that is not the driver's, what the request and its recipe need.
  std::vector<Target> targets;
  bool may_differ_from_driver = false;

  BuildRequest fitted(const BuildRequest& request) const;
};

/// What keeps the result of a probe of `driver` from covering `recipe`. Empty if nothing does.
std::string beyond_the_probe(const Recipe& recipe, const Driver& driver);

class BackEnds {
 public:
  BackEnds(const Dispatch& cl, const Settings& settings, BuildCache& cache, const Spool& spool)
      : probes(cl, cache, spool), setting_(settings.compiler), driver_(cl), helper_(cl, settings) {}

  DriverCompiler& driver() { return driver_; }
  HelperCompiler& helper() { return helper_; }
  /// Whether the choice can change the key, and so must be made before the cache is asked.
  bool choice_shapes_key(const BuildRequest& request) const;
  /// Waits for a probe only where the choice shapes the key, or where a command would otherwise get no machine code.
  BackEnd choose_back_end(const BuildRequest& request);

  Probes probes;

 private:
  const CompilerChoice setting_;
  DriverCompiler driver_;
  HelperCompiler helper_;
};

}  // namespace clkiln
