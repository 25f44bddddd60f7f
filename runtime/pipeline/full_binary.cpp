#include "runtime/pipeline/full_binary.h"

namespace clkiln {

const std::string& FullBinary::bytes() {
  std::call_once(made_, [this] {
    full_ = *lean_;
    Event event{now(), runtime_.application, full_.label, full_.device, full_.step, Outcome::background};
    try {
      const Duration used_before = ProcessorClock::of_this_thread().time_used_with_children();
      full_.binary = device_.driver->row->finisher->full_binary(runtime_.cl, context_, device_.id, lean_->binary,
                                                                recipe_->options_pointer());
      full_.lean = false;
      full_.build_time += ProcessorClock::of_this_thread().time_used_with_children() - used_before;
      if (runtime_.cache.stores()) runtime_.store(full_, {}, event);
    } catch (const Error& error) {
      event.add_error(fmt::format("the application's binary lacks code for launches of any shape: {}", error.what()));
    }
    if (event.errors > 0) runtime_.note(event);
  });
  return full_.binary;
}

}  // namespace clkiln
