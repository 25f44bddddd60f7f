#include "runtime/drivers/late_code/list.h"

namespace clkiln {

std::shared_ptr<DriverMemory> new_driver_memory() { return std::make_shared<DriverMemory>(); }

std::shared_ptr<LateCode> late_code_for(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  const DriverRow& row = keyed.request.row();
  if (row.costs.costly_binary) return late_code_of_pocl(runtime);
  if (!row.own_files.folder.empty()) return late_code_of_mesa(runtime, keyed, event);
  if (row.lacks_machine_code()) return late_code_of_nvidia(runtime);
  return std::make_shared<LateCode>();
}

}  // namespace clkiln
