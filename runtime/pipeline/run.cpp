#include "runtime/pipeline/run.h"

#include "runtime/pipeline/announcing.h"
#include "runtime/pipeline/compiling.h"
#include "runtime/pipeline/loading.h"
#include "runtime/pipeline/sharing_out.h"
#include "runtime/pipeline/storing.h"

namespace clkiln {
namespace {

void load_or_build(Runtime& runtime, const KeyedRequest& keyed, std::optional<BuildResult>& result, Event& event) {
  std::optional<Claim> claim;  // other processes wait while we hold it
  result = load(runtime, keyed, claim, event);
  leave_trail(runtime, keyed, result.has_value());
  if (result) return;
  const SideBuilds::Turn turn(runtime.side_builds);
  result = build_beside_others(runtime, keyed, turn, claim, event);
  if (!result) store(runtime, keyed, result.emplace(compile(runtime, keyed, claim, event)), event);
}

}  // namespace

BuildResult run(Runtime& runtime, const BuildRequest& request) {
  Event event = event_for(runtime, request);
  std::optional<BuildResult> result;
  try {
    const KeyedRequest keyed = with_keys(runtime, request, event);
    if (request->stands_in && !keyed.can_stand_in()) return {};
    load_or_build(runtime, keyed, result, event);
    if (request->stands_in && !result->doubt.empty()) return {};
  } catch (const std::exception& trouble) {
    if (result) {
      event.add_error(fmt::format("storing failed: {}", trouble.what()));
    } else {
      result = compile_plainly(runtime, request, trouble, event);
    }
  }
  if (result->succeeded || !request->stands_in) announce(runtime, request, *result, std::move(event));
  return std::move(*result);
}

}  // namespace clkiln
