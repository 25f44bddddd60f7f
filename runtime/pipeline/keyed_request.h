// The first step of a build: finding its keys, or the reason why it has none.
#pragma once

#include "runtime/cache/store/claim.h"
#include "runtime/pipeline/runtime.h"
#include "runtime/pipeline/shelf.h"

namespace clkiln {

struct KeyedRequest {
  /// Its recipe has its digest, headers and hidden macro.
  BuildRequest request;
  /// Absent on a bypass.
  std::optional<KeyInputs> inputs;
  /// For each device.
  std::vector<CacheKey> keys;
  /// Present if the choice had to be made for the key.
  std::optional<BackEnd> back_end;
  /// What the settings and the rules allow it.
  Policy policy;
  /// They let it add to the cache, and that can be done.
  bool stores = false;
  Owner owner;
  /// The most that it may be shared.
  Sharing sharing = Sharing::allowed;

  /// For each key. Equal keys have the same.
  std::vector<std::shared_ptr<Shelf>> shelves;
  std::shared_ptr<LateCode> late_code;

  /// Kept by `normal_key`, so that an ordinary hit never works it out. Its facts are empty if there is none.
  mutable std::optional<KeyInputs> normal_inputs;
  mutable std::string why_no_normal_form;

  bool can_stand_in() const;
  /// That of the first device which has `key`.
  size_t index_of(const CacheKey& key) const;
  /// For one of the devices. Empty if the step has no normal form.
  CacheKey normal_key(size_t index) const;
};

/// How far the search for a step's entries has got.
struct Search {
  /// Other processes wait while we hold it.
  std::optional<Claim> claim;
  /// The index of the first device that has none.
  size_t missed = 0;
  bool has_waited = false;
};

Owner owner_of(const Runtime& runtime, const BuildRequest& request);
KeyedRequest with_keys(Runtime& runtime, const BuildRequest& request, Event& event);

/// Makes `event` that of a bypass.
void explain_bypass(Cause cause, const std::string& reason, Event& event);

}  // namespace clkiln
