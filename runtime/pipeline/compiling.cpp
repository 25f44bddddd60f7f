#include "runtime/pipeline/compiling.h"

#include "runtime/pipeline/constants_probe.h"
#include "runtime/pipeline/cutting_off.h"
#include "runtime/pipeline/failures.h"
#include "runtime/pipeline/late_code.h"
#include "runtime/pipeline/records.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/streams.h"

namespace clkiln {
namespace {

BuildResult by_driver(Runtime& runtime, const BuildRequest& request, std::optional<Claim>& claim) {
  if (claim)
    claim->watch(request.row().costs.compiles_on_own_threads ? Claim::Compiler::this_process
                                                             : Claim::Compiler::this_thread);
  return runtime.back_ends.driver().compile(request);
}

/// Storing asks for the binary. Where that would show in the application's program, a twin is built instead.
BuildRequest fit_for_storing(const KeyedRequest& keyed) {
  const DriverRow& row = keyed.request.row();
  const bool keeps_lean_binary = row.costs.costly_binary && keyed.request->recipe.language == Language::il;
  if (!keyed.inputs || !(row.rebuilds.binary_outlasts_compile || keeps_lean_binary)) return keyed.request;
  return keyed.request.with([](BuildRequest::Fields& fields) { fields.program = nullptr; });
}

/// Each helper takes a compiler's memory, which threads in the driver share.
BackEnd back_end_for(Runtime& runtime, const BuildRequest& request) {
  BackEnd back_end = runtime.back_ends.choose_back_end(request);
  const unsigned threads = runtime.side_builds.threads_compiling();
  if (back_end.targets.empty() || threads == 1 || threads <= guesses_that_fit(available_resources())) return back_end;
  return {&runtime.back_ends.driver(), "the driver compiled, since there is no room for another helper"};
}

bool is_for_driver_to_repeat(const BuildRequest& request, const BuildResult& result) {
  return !result.succeeded && !result.compiler_has_crashed && request.is<ApplicationStep>() &&
         request.row().back_end->driver_repeats_failures;
}

/// An application that needs the entry waits for the probe only as long as compiling would take it.
void await_probe_of_guess(const GuessedStep& guess, Duration compile_time, std::optional<Claim>& claim) {
  if (claim) claim->watch(Claim::Compiler::none);
  if (guess.await_probe(compile_time)) return;
  claim.reset();
  if (!guess.await_probe(1h)) fail("the probe does not end");
}

/// After trouble, the reason of `back_end` no longer holds, and is cleared.
BuildResult by_back_end(Runtime& runtime, const BuildRequest& request, BackEnd& back_end, std::optional<Claim>& claim,
                        Event& event) {
  if (back_end.compiler == &runtime.back_ends.driver()) return by_driver(runtime, request, claim);
  if (back_end.compiler == nullptr) {
    warn(back_end.reason);
    return failed_step(runtime.cl, request, "error: " + back_end.reason + "\n");
  }
  try {
    if (claim) claim->watch(Claim::Compiler::elsewhere);
    BuildResult result = back_end.compiler->compile(back_end.fitted(request));
    if (result.succeeded) runtime.back_ends.driver().note_hit(request, nullptr);
    if (!is_for_driver_to_repeat(request, result)) return result;
    event.add_reason("the driver repeated the failed step, for its own answers");
  } catch (const Error& trouble) {
    if (request->context == nullptr) throw;
    if (back_end_insisted_on(runtime.settings.compiler) != nullptr)
      return failed_step(runtime.cl, request, fmt::format("error: {}\n", trouble.what()));
    event.add_error(fmt::format("the driver compiled, since {}", trouble.what()));
    back_end.reason.clear();
  }
  BuildResult result = by_driver(runtime, request, claim);
  if (back_end.may_differ_from_driver) result.why_inexact = "its key is that of another compiler's code";
  return result;
}

Duration processor_time_so_far(const BuildCosts& costs) {
  const ProcessorClock clock =
      costs.compiles_on_own_threads ? ProcessorClock::of_this_process() : ProcessorClock::of_this_thread();
  return clock.time_used_with_children();
}

}  // namespace

BuildResult compile(Runtime& runtime, const KeyedRequest& keyed, Search& search, Event& event) {
  const BuildRequest request = with_back_end_inputs(keyed, fit_for_storing(keyed));
  const bool loses_constants = keyed.inputs && !request->recipe.constants.empty() &&
                               request.row().hazards.may_forget_constants &&
                               !binaries_keep_constants(runtime, request->context, request->devices[0]);
  BackEnd back_end = keyed.back_end ? *keyed.back_end : back_end_for(runtime, request);
  if (back_end.targets.empty()) keyed.late_code->before_compile(keyed, event);
  const bool is_known_failure = has_failed_before(runtime, keyed, search.missed);
  const Attempt attempt(runtime, keyed, search.missed);
  const Stopwatch compiling;
  const Duration used_before = processor_time_so_far(request.row().costs);
  BuildResult result = by_back_end(runtime, request, back_end, search.claim, event);
  if (keyed.inputs) result.key = keyed.keys[search.missed];
  if (is_known_failure && !result.succeeded) {
    event.set_cause(Cause::failed_before);
    event.add_reason("the same build has failed before");
  }
  if (loses_constants) result.why_inexact = "this driver's binaries forget specialisation constants";
  if (!back_end.reason.empty()) event.add_reason(back_end.reason);
  if (result.was_cut_off) event.add_reason(cut_off_reason);
  if (!request.is<ApplicationStep>()) complete_records(runtime, keyed, result);
  event.time_in_compiler = compiling.elapsed();
  // The application's other threads and children count in that time too.
  result.processor_time = std::min(result.processor_time + processor_time_so_far(request.row().costs) - used_before,
                                   event.time_in_compiler);
  if (const auto* guess = request.as<GuessedStep>(); guess != nullptr && guess->await_probe && result.succeeded)
    await_probe_of_guess(*guess, event.time_in_compiler, search.claim);
  return result;
}

}  // namespace clkiln
