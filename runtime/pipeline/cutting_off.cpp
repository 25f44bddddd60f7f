#include "runtime/pipeline/cutting_off.h"

#include <algorithm>
#include "runtime/cache/key/normal/normal_form.h"
#include "runtime/cache/store/aliases.h"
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

CacheKey back_end_key_of(const KeyedRequest& keyed, size_t index, const Entry& entry) {
  const Driver& driver = keyed.request.driver();
  try {
    const std::string code = driver.row->finisher->intermediate_code(entry.binary, driver.library);
    return code.empty() ? "" : digest(digest_of_back_end_inputs(keyed, index) + digest(code));
  } catch (const Error&) {
    return {};
  }
}

bool has_earlier_pieces(const Settings& settings, const Entry& entry) {
  return std::ranges::any_of(settings.cache_roots(), [&](const std::string& root) {
    const std::optional<Alias> earlier = read_alias(CacheFolder(root), entry.back_end_key);
    return earlier && earlier->key != entry.key && !any_use_of({root}, earlier->key).value_or(Use()).pieces.empty();
  });
}

}  // namespace clkiln
