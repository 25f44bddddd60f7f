// From the driver's handles to our objects.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>
#include "runtime/support/os/fork_safety.h"

namespace clkiln {

/// Counts the application's references itself: an object must be out of the table before the driver frees its handle,
/// because another thread may get the same handle at once.
template <typename Handle, typename Object>
class HandleTable {
 public:
  using Pointer = std::shared_ptr<Object>;
  struct Row {
    Pointer object;
    size_t references = 0;
    /// By other objects, which can hand the handle back to the application.
    size_t holds = 0;
  };
  using Count = size_t Row::*;

  void add(Handle handle, Pointer object) {
    Row row{std::move(object), 1};
    const std::lock_guard lock(mutex_);
    std::swap(rows_[handle], row);
  }

  /// No object if the handle is unknown.
  Row row_of(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = rows_.find(handle);
    return found == rows_.end() ? Row() : found->second;
  }
  Pointer find(Handle handle) { return row_of(handle).object; }

  std::vector<Pointer> all() {
    std::vector<Pointer> objects;
    const std::lock_guard lock(mutex_);
    for (const auto& [handle, row] : rows_) objects.push_back(row.object);
    return objects;
  }

  void retain(Handle handle, Count count = &Row::references) {
    const std::lock_guard lock(mutex_);
    if (const auto found = rows_.find(handle); found != rows_.end()) ++(found->second.*count);
  }

  /// Returns the object if nothing keeps it any more.
  Pointer release(Handle handle, Count count = &Row::references) {
    const std::lock_guard lock(mutex_);
    const auto found = rows_.find(handle);
    if (found == rows_.end()) return nullptr;
    Row& row = found->second;
    if (row.*count > 0) --(row.*count);
    return row.references + row.holds > 0 ? nullptr : std::move(rows_.extract(found).mapped().object);
  }

 private:
  Mutex mutex_;
  std::unordered_map<Handle, Row> rows_;
};

}  // namespace clkiln
