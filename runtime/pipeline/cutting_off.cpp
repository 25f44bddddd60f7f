#include "runtime/pipeline/cutting_off.h"

#include "runtime/cache/key/normal/normal_form.h"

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

}  // namespace clkiln
