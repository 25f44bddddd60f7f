// The other side of a Helper, and of SharedWorkers.
#pragma once

#include <functional>
#include "runtime/support/text.h"

namespace clkiln {

/// The helper's side: answers requests, and ends the process as soon as the other side is gone.
[[noreturn]] void serve_requests(const std::function<std::string(std::string_view)>& answer);
/// While answering: says that the work is moving.
void report_progress();

/// The worker's side. It also ends at once if the process that it is working for does.
[[noreturn]] void serve_any_process(const std::function<void(std::string_view)>& carry_out);

}  // namespace clkiln
