#include "tools/lib/scheduling/spooled_jobs.h"

#include <algorithm>

#include "runtime/support/os/system.h"

namespace clkiln {

bool has_had_its_chance(const Job& job, Time modified) {
  return now() - modified > quiet_period || job.origin.has_ended();
}

bool is_due(const Job& job, Time modified) {
  const auto* upload = std::get_if<UploadTask>(&job.task);
  return upload == nullptr || !upload->awaits_more || has_had_its_chance(job, modified);
}

void retire_job(const std::string& path, const FileStatus& status) {
  const auto present = status_of(path);
  if (present && present->id == status.id) remove_file(path);
}

std::string kind_of_worker(const Environment& environment, const Destination& destination, bool yields) {
  return fmt::format("{}{}{}", pack(environment), pack(destination), yields);
}

}  // namespace clkiln
