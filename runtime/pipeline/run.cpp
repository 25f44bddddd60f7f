#include "runtime/pipeline/run.h"

#include "runtime/pipeline/announcing.h"
#include "runtime/pipeline/compiling.h"
#include "runtime/pipeline/late_code.h"
#include "runtime/pipeline/loading.h"
#include "runtime/pipeline/sharing_out.h"
#include "runtime/pipeline/storing.h"

namespace clkiln {
namespace {

BuildResult load_or_compile(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  Search search;
  std::optional<BuildResult> loaded = load(runtime, keyed, search, event);
  leave_trail(runtime, keyed, loaded, event);
  if (loaded) return std::move(*loaded);

  const SideBuilds::Turn turn(runtime.side_builds);
  loaded = build_in_worker(runtime, keyed, turn, search, event);
  if (loaded) return std::move(*loaded);

  BuildResult compiled = compile(runtime, keyed, search, event);
  note_own_compile(runtime, keyed);
  try {
    store(runtime, keyed, search.missed, compiled, event);
  } catch (const std::exception& trouble) {
    event.add_error(fmt::format("storing failed: {}", trouble.what()));
  }
  return compiled;
}

BuildResult load_or_build(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  const std::shared_ptr<void> attention = keyed.late_code->attend();
  BuildResult result = load_or_compile(runtime, keyed, event);
  result.late_code = keyed.late_code;
  return result;
}

}  // namespace

BuildResult run(Runtime& runtime, const BuildRequest& request) {
  Event event = event_for(runtime, request);
  BuildResult result = load_or_build(runtime, with_keys(runtime, request, event), event);
  announce(runtime, request, result, std::move(event));
  return result;
}

BuildResult run_or_forward(Runtime& runtime, const BuildRequest& request) {
  Event event = event_for(runtime, request);
  BuildResult result;
  try {
    result = load_or_build(runtime, with_keys(runtime, request, event), event);
  } catch (const std::exception& trouble) {
    explain_trouble(trouble, event);
    result = runtime.back_ends.driver().compile(request);
  }
  announce(runtime, request, result, std::move(event));
  return result;
}

std::optional<BuildResult> run_on_new_program(Runtime& runtime, const BuildRequest& request) {
  try {
    const BuildRequest anew = request.with([](BuildRequest::Fields& fields) { fields.program = nullptr; });
    Event event = event_for(runtime, anew);
    const KeyedRequest keyed = with_keys(runtime, anew, event);
    if (!keyed.can_stand_in()) return std::nullopt;
    BuildResult result = load_or_build(runtime, keyed, event);
    if (!result.succeeded || !result.why_inexact.empty()) return std::nullopt;
    announce(runtime, anew, result, std::move(event));
    return result;
  } catch (const std::exception& trouble) {
    runtime.note_trouble(trouble);
    return std::nullopt;
  }
}

}  // namespace clkiln
