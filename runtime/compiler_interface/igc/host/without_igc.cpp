#include "runtime/compiler_interface/igc/host/translation.h"

namespace clkiln {

IgcReply run_igc(const IgcRequest& /*request*/) { return {.trouble = "this clkiln was built without IGC's headers"}; }

}  // namespace clkiln
