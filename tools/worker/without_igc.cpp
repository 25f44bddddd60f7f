#include "tools/worker/igc.h"

namespace clkiln {

IgcReply run_igc(const IgcRequest& /*request*/) { return {"", "error: this clkiln was built without IGC's headers\n"}; }

}  // namespace clkiln
