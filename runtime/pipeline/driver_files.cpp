#include "runtime/pipeline/driver_files.h"

#include <algorithm>

#include "runtime/cache/key/proof.h"
#include "runtime/pipeline/cutting_off.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/resources.h"

namespace clkiln {
namespace {

bool may_patch_driver_of(Runtime& runtime, const Device& device) {
  const std::string proof = proof_for_own_files(device);
  return proof.empty() || runtime.settings.unknown_drivers ||
         (runtime.cache.usable() && exists(runtime.cache.folder().path(Part::proofs, proof)));
}

void ask_for_start_files(Runtime& runtime, const Driver& driver) {
  // The names of llvmpipe's files depend on the number of cores.
  const CacheKey name = digest(fmt::format("start {} {}", driver.build, available_resources().cores));
  if (exists(runtime.cache.folder().path(Part::starts, name)) || runtime.spool.holds(name)) return;
  runtime.spool.add(name, StartTask{folder_of_own_files(driver.row->own_files, driver.variables_at_start)}, driver);
}

}  // namespace

std::shared_ptr<ProgramFiles> watch_driver_files(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  const BuildRequest& request = keyed.request;
  const OwnFiles& rules = request.row().own_files;
  if (!runtime.sees_all_launches || rules.folder.empty()) return nullptr;
  const auto nobodys = [] { return std::make_shared<ProgramFiles>(std::make_shared<Shelf>(Shelf::Terms{{""}})); };
  if (!keyed.inputs) return nobodys();
  try {
    if (!std::ranges::all_of(request->devices, [&](const Device& one) { return may_patch_driver_of(runtime, one); }))
      fail("`clkiln doctor` has not passed on this device and version");
    watch_own_files(rules, request.driver().files);
  } catch (const Error& error) {
    event.add_reason(fmt::format("the driver's own files cannot be watched: {}", error.what()));
    return nullptr;
  }
  keyed.shelves[0]->open({.family = digest_of_back_end_inputs(keyed, 0)});
  return std::make_shared<ProgramFiles>(keyed.shelves[0]);
}

void follow_driver_files(Runtime& runtime, const KeyedRequest& keyed, const Event& event) {
  const BuildRequest& request = keyed.request;
  if (!keyed.inputs || !request.is<ApplicationStep>() || event.outcome == Outcome::bypass) return;
  const OwnFiles& rules = request.row().own_files;
  if (event.was_loaded()) {
    Event slow_hit{{}, event.application, event.label, event.device, event.step, Outcome::background};
    slow_hit.reason = fmt::format(
        "the driver compiled after the hit, since its own cache is off, or has another layout than {} gives",
        *rules.layout_variables.begin());
    keyed.files->expect_lookups([&runtime, slow_hit]() mutable {
      slow_hit.time = now();
      runtime.note(slow_hit);
    });
  }
  const bool needs_start_files = rules.starts_slowly && keyed.stores && keyed.files->has_had_lookups();
  if (needs_start_files && !runtime.has_asked_for_start_files.exchange(true))
    ask_for_start_files(runtime, request.driver());
}

}  // namespace clkiln
