// The report of a build that failed or left a log, for the layer and the offline compiler alike.
#pragma once

#include "runtime/compiler_interface/compiler_interface.h"

namespace clkiln {

bool report_is_due(const BuildResult& result);
std::string build_report(std::string_view application, std::string_view asked_options, const BuildResult& result);
/// Users' text with its lines, and nothing else that a terminal would act on.
std::string printable_lines(std::string_view text);

/// Takes the next line off `text`, with its end.
std::string_view take_line(std::string_view& text);

}  // namespace clkiln
