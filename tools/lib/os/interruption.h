// Ctrl-C, for a command that has something to say before it ends.
#pragma once

namespace clkiln {

/// It is no Error, so that nothing takes it for a failure of the work.
struct Interruption {
  int exit_status = 0;
};

/// From now on, the first request to stop only makes `stop_if_interrupted` throw. A driver may set handlers when it
/// starts, so this comes after that.
void catch_interruption();
void stop_if_interrupted();

}  // namespace clkiln
