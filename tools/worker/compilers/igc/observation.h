// Learning what Intel's own programs tell IGC, by watching them call it. That needs no table of GPUs, so it also works
// for one that is newer than this release. It changes IGC's tables of virtual functions, so only the worker does it.
#pragma once

#include <functional>

#include "runtime/model/target.h"

namespace clkiln {

/// One source on its way through IGC.
struct ObservedBuild {
  std::string options;
  std::string internal_options;
  /// Empty if it did not reach the back end.
  std::vector<HardwareFact> hardware;
};

/// The version of IGC that the driver or ocloc in this file loads. Throws Error if it names none.
uint32_t igc_version_of(const std::string& library);

enum class Compiles { go_on, fail_at_once };
/// The builds that `work` makes IGC do. Throws Error if that version of IGC cannot be used.
std::vector<ObservedBuild> observe_igc(uint32_t version, Compiles compiles, const std::function<void()>& work);

}  // namespace clkiln
