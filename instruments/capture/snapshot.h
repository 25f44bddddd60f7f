// The contents of a launch's arguments at one moment of its queue. Nothing here waits.
#pragma once

#include "instruments/capture/argument_book.h"

namespace clkiln {

using Events = std::vector<cl_event>;

/// The driver writes into it, so it must live until its events have ended.
class Snapshot {
 public:
  /// Has the queue copy each content once `awaited` have ended. Throws Error if the driver refuses a copy.
  void enqueue(const Dispatch& cl, cl_command_queue queue, const std::vector<LiveArgument>& arguments,
               const Events& awaited, std::vector<OwnedEvent>& copies);
  /// Empty for an argument that has none.
  std::string_view content_of(size_t index) const {
    return contents_.contains(index) ? std::string_view(contents_.at(index)) : std::string_view();
  }

 private:
  std::map<size_t, std::string> contents_;
};

/// The kernel's own arguments and the indirect ones that pointers lead to, by their indices. Throws Error if a pointer
/// leads to memory that was not copied.
std::map<size_t, Argument> reached_arguments(const LiveArguments& arguments, const Snapshot& before,
                                             const Snapshot& after);

inline const cl_event* data_or_null(const Events& events) { return events.empty() ? nullptr : events.data(); }

}  // namespace clkiln
