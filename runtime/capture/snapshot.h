// The contents of a launch's arguments at one moment of its queue. Nothing here waits.
#pragma once

#include "runtime/capture/argument_book.h"

namespace clkiln {

using Events = std::vector<cl_event>;

/// The driver writes into it, so it must live until its events have ended.
class Snapshot {
 public:
  /// Has the queue copy each content once `awaited` have ended. Throws Error if the driver refuses a copy.
  void enqueue(const Dispatch& cl, cl_command_queue queue, const std::vector<LiveArgument>& arguments,
               const Events& awaited, std::vector<OwnedEvent>& copies);
  /// After StagedLaunch::room_for_header unused bytes.
  const std::map<size_t, std::string>& contents_by_index() const { return contents_; }

 private:
  std::map<size_t, std::string> contents_;
};

inline const cl_event* data_or_null(const Events& events) { return events.empty() ? nullptr : events.data(); }

}  // namespace clkiln
