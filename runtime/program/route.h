// Which way a step of a program goes. A driver may answer a rebuild with old code, so an entry comes only from a
// program with no history, and a rebuild is cached only where a new program would answer it in the same way.
#pragma once

#include "runtime/compiler_interface/build_request.h"
#include "runtime/program/program_history.h"

namespace clkiln {

enum class Route {
  /// The driver would report success, and do nothing.
  ignored,
  /// It is the program's first step, and goes through the cache.
  first,
  /// A new program stands in for this one and goes through the cache, provided that it succeeds.
  twin,
  /// The real program catches up on the steps that it has not seen, and takes this one.
  real_program
};

Route route_of(const ProgramHistory& history, const BuildRequest& request, const DriverRow& row);

}  // namespace clkiln
