#include "tools/worker/igc/observation.h"
#include "tools/worker/igc/translation.h"

namespace clkiln {
namespace {

constexpr const char* absence = "this clkiln was built without IGC's headers";

}  // namespace

IgcReply run_igc(const IgcRequest& /*request*/) { return {.trouble = absence}; }

uint32_t igc_version_of(const std::string& /*library*/) { throw Error(absence); }

std::vector<ObservedBuild> observe_igc(uint32_t /*version*/, Compiles /*compiles*/,
                                       const std::function<void()>& /*work*/) {
  throw Error(absence);
}

}  // namespace clkiln
