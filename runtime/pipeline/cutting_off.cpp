#include "runtime/pipeline/cutting_off.h"

#include <algorithm>
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/pipeline/kernels_probe.h"
#include "runtime/support/hash.h"

namespace clkiln {

std::string digest_of_back_end_inputs(const KeyedRequest& keyed, size_t index) {
  return back_end_inputs(keyed.inputs.value().on(keyed.request->devices[index])).digest();
}

BuildRequest with_back_end_inputs(const KeyedRequest& keyed, const BuildRequest& request) {
  if (!keyed.inputs || request.row().back_end == nullptr || keyed.policy.mode == Mode::refresh) return request;
  return request.with([&](BuildRequest::Fields& fields) {
    for (size_t i = 0; i < keyed.keys.size(); ++i)
      fields.back_end_inputs.push_back(digest_of_back_end_inputs(keyed, i));
  });
}

KernelFamilies kernel_families_of(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry) {
  const Driver& driver = keyed.request.driver();
  try {
    KernelFamilies families = driver.row->finisher->kernel_inputs(entry.binary, keyed.request->recipe, driver.library);
    if (families.empty() || !compiles_kernels_apart(runtime, keyed.request->context, keyed.request->devices[index]))
      return {};
    const std::string other_inputs = digest_of_back_end_inputs(keyed, index);
    for (KernelFamily& one : families) one.family = digest(other_inputs + one.family);
    return families;
  } catch (const Error&) {
    return {};  // all of its kernels are compiled
  }
}

Record meet_earlier_build(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry,
                          const CacheKey& earlier, Event& event) {
  if (entry.kernel_families.empty() || !is_key(earlier) || keyed.policy.mode == Mode::refresh) return nullptr;
  Event unheard;
  std::optional<Entry> found = runtime.cache.find(earlier, unheard);
  if (!found && keyed.policy.uses_remote) found = runtime.cache.fetch(earlier, "", unheard);
  if (!found) return nullptr;
  Record before = std::make_shared<const Entry>(std::move(*found));
  Strings changed;
  for (const KernelFamily& one : entry.kernel_families) {
    if (std::ranges::count(before->kernel_families, one.family, &KernelFamily::family) == 0)
      changed.push_back(one.kernel);
  }
  const size_t all = entry.kernel_families.size();
  if (changed.size() == all) return before;
  keyed.shelves[index]->take_from(before);
  event.add_reason(changed.empty()
                       ? std::string(cut_off_reason)
                       : fmt::format("{} of {} kernels changed: {}", changed.size(), all, first_few(changed)));
  return before;
}

}  // namespace clkiln
