#include "runtime/pipeline/full_binary.h"

namespace clkiln {

const std::string& FullBinary::bytes() {
  std::call_once(made_, [this] {
    const auto& [context, device, lean, recipe, shelf] = origin_;
    const Driver& driver = *device.driver;
    try {
      bytes_ = driver.row->finisher->full_binary(runtime_.cl, context, device.id, lean->binary,
                                                 recipe->options_pointer(), *shelf, driver.search.source_folder);
    } catch (const Error& error) {
      bytes_ = lean->binary;
      Event event{now(), runtime_.owner.application, lean->label, lean->device, lean->step, Outcome::background};
      event.add_error(fmt::format("the application's binary lacks code for launches of any shape: {}", error.what()));
      runtime_.note(event);
    }
  });
  return bytes_;
}

}  // namespace clkiln
