#include "tools/worker/compilers/igc/observation.h"
#include "tools/worker/compilers/igc/translation.h"

namespace clkiln {
namespace {

constexpr const char* absence = "this clkiln was built without IGC's headers";

}  // namespace

CompileReply run_igc(const CompileRequest& /*request*/, const std::string& /*shown_options*/) { throw Error(absence); }

uint32_t igc_version_of(const std::string& /*library*/) { throw Error(absence); }

std::vector<ObservedBuild> observe_igc(uint32_t /*version*/, Compiles /*compiles*/,
                                       const std::function<void()>& /*work*/) {
  throw Error(absence);
}

}  // namespace clkiln
