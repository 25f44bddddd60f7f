#include "runtime/pipeline/runtime.h"

#include "runtime/support/os/streams.h"

namespace clkiln {

Runtime::Runtime(const Dispatch& driver, Settings chosen, const std::optional<Destination>& of_job)
    : cl(driver),
      settings(std::move(chosen)),
      identities(cl, settings.mode == Mode::off ? "" : settings.cache_dir),
      cache(settings, !of_job),
      spool(cache.folder(), of_job ? *of_job : destination_of(settings), !of_job),
      trail(settings, spool),
      back_ends(cl, settings, cache, spool),
      side_builds(cache.folder(), spool.destination()) {}

void Runtime::note(const Event& event) noexcept {
  try {
    if (cache.note(event)) spool.wake_finisher();
  } catch (const std::exception&) {
    return;  // there is nowhere left to tell of it
  }
}

void Runtime::note_trouble(const std::exception& trouble, std::optional<Step> step) noexcept {
  try {
    Event event{.time = now(), .application = owner.application, .step = step.value_or(Step::build)};
    explain_trouble(trouble, event);
    if (!step) event.outcome = Outcome::background;
    note(event);
  } catch (const std::exception&) {
    warn(trouble.what());
  }
}

void explain_trouble(const std::exception& trouble, Event& event) {
  event.outcome = Outcome::bypass;
  event.set_cause(Cause::own_trouble);
  event.add_error(fmt::format("the driver got the plain call, after trouble in clkiln: {}", trouble.what()));
}

}  // namespace clkiln
