// The step of a build that records whose it is. That is the same after a hit and after a miss.
#pragma once

#include "runtime/pipeline/keyed_request.h"

namespace clkiln {

/// What the use of the device at `index` is to hold, for an entry that took `build_time`.
StoredRecipe recipe_to_store(const KeyedRequest& keyed, size_t index, Duration build_time);

struct RecordedUse {
  /// Nothing for a guess, and for a step that may not store.
  std::optional<Use> use;
  /// The application had not used this entry before.
  bool is_first = false;
};
/// Gives the step's application a use of `entry`, with its own recipe, and settles the shelf. Throws Error if that
/// cannot be written.
RecordedUse record_use(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry);
/// Has it uploaded if it may leave. Any trouble with a file is added to `event`.
void upload(const Runtime& runtime, const std::optional<Use>& use, const UploadTask& task, Event& event);

bool launches_add_pieces(const KeyedRequest& keyed);
/// Once the program has the code of `entry`: from now on, its launches take and add pieces. See LateCode::follow.
std::shared_ptr<LazyBinary> follow_entry(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Record& entry,
                                         bool is_hit, Event& event);

}  // namespace clkiln
