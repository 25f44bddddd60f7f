#include "runtime/pipeline/cutting_off.h"

#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/drivers/binaries.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

std::string digest_of_back_end_inputs(const KeyedRequest& keyed, size_t index) {
  return back_end_inputs(keyed.inputs.value().on(keyed.request->devices[index])).digest();
}

}  // namespace

BuildRequest with_back_end_inputs(const KeyedRequest& keyed, const BuildRequest& request) {
  if (!keyed.inputs || request.row().back_end.empty() || keyed.policy.mode == Mode::refresh) return request;
  return request.with([&](BuildRequest::Fields& fields) {
    for (size_t i = 0; i < keyed.keys.size(); ++i)
      fields.back_end_inputs.push_back(digest_of_back_end_inputs(keyed, i));
  });
}

CacheKey back_end_key_of(const KeyedRequest& keyed, size_t index, const Entry& entry) {
  const Driver& driver = keyed.request.driver();
  try {
    const std::string code = driver.row->finisher->intermediate_code(entry.binary, driver.library);
    return code.empty() ? "" : digest(digest_of_back_end_inputs(keyed, index) + digest(code));
  } catch (const Error&) {
    return {};
  }
}

void take_earlier_launch_code(Runtime& runtime, const Driver& driver, Entry& entry, Event& event) {
  if (!entry.lean) return;
  const EntryFinisher& finisher = *driver.row->finisher;
  try {
    const std::optional<Entry> earlier = runtime.cache.find_by_alias(entry.back_end_key);
    const std::string& own_cache = driver.search.source_folder;
    if (!earlier || !finisher.lend_launch_code(earlier->binary, entry.binary, own_cache)) return;
    event.add_reason(cut_off_reason);
    LaunchCode grown = finisher.with_launch_code(entry.binary, entry.binary, own_cache);
    if (grown.binary.empty()) return;
    entry.binary = std::move(grown.binary);
    entry.lean = is_lean(entry.binary);
    entry.build_time = std::max(entry.build_time, earlier->build_time);
    entry.launch_code_time = earlier->launch_code_time;
  } catch (const Error&) {
    return;  // the driver compiles for each launch, as it would have
  }
}

}  // namespace clkiln
