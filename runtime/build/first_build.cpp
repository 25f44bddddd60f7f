#include "runtime/build/first_build.h"

#include <future>

#include "runtime/build/compiling.h"
#include "runtime/build/sharing_out.h"
#include "runtime/build/storing.h"
#include "runtime/support/process.h"

namespace clkiln {
namespace {

KeyedRequest with_real_keys(Runtime& runtime, KeyedRequest keyed) {
  const Devices devices = runtime.identities.identify(ids_of(keyed.request->devices));
  if (!devices.at(0).driver->trouble.empty()) fail("{}", devices[0].driver->trouble);
  for (Fact& fact : keyed.inputs->facts) {
    if (fact.about == Fact::About::driver) fact.value = devices[0].driver->build;
  }
  keyed.request = keyed.request.with([&](BuildRequest::Fields& fields) {
    fields.devices = devices;
    fields.recipe.digest = keyed.inputs->digest();
  });
  for (size_t i = 0; i < devices.size(); ++i) keyed.keys[i] = keyed.inputs->on(devices[i]).digest();
  return keyed;
}

}  // namespace

void build_while_identifying(Runtime& runtime, KeyedRequest& keyed, std::optional<BuildResult>& result, Event& event) {
  const CacheFolder& folder = runtime.cache.folder();
  // Processes that start together meet at the provisional key, and later ones at the real one.
  std::optional<Claim> claim(std::in_place, folder, keyed.keys.at(0), runtime.settings.claim_timeout);
  std::optional<Claim> real_claim;
  if (claim->waited()) {
    keyed = with_real_keys(runtime, keyed);
    event.key = keyed.keys[0];
    return;
  }
  std::future<KeyedRequest> settled = [&] {
    const BlockedSignals none_for_our_thread;
    return std::async(std::launch::async, [&runtime, &folder, &real_claim, keyed] {
      KeyedRequest real = with_real_keys(runtime, keyed);
      real_claim.emplace(folder, real.keys[0], 0s).watch(Claim::Compiler::this_process);
      return real;
    });
  }();
  result.emplace(compile(runtime, keyed, claim, event)).recipe.digest.clear();
  keyed = settled.get();
  event.key = keyed.keys[0];
  std::tie(result->devices, result->recipe.digest) = std::tie(keyed.request->devices, keyed.request->recipe.digest);
  leave_trail(runtime, keyed, false);
  store(runtime, keyed, *result, event);
}

}  // namespace clkiln
