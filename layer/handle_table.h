// From the driver's handles to our objects.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

namespace clkiln {

/// Counts the application's references itself: an object must be out of the table before the driver frees its handle,
/// because another thread may get the same handle at once.
template <typename Handle, typename Object>
class HandleTable {
 public:
  using Pointer = std::shared_ptr<Object>;

  void add(Handle handle, Pointer object) {
    Row row{std::move(object), 1};
    const std::lock_guard lock(mutex_);
    std::swap(rows_[handle], row);
  }

  Pointer find(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = rows_.find(handle);
    return found == rows_.end() ? nullptr : found->second.object;
  }

  void retain(Handle handle) {
    const std::lock_guard lock(mutex_);
    if (const auto found = rows_.find(handle); found != rows_.end()) ++found->second.references;
  }

  /// Returns the object if that was its last reference.
  Pointer release(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = rows_.find(handle);
    if (found == rows_.end() || --found->second.references > 0) return nullptr;
    return std::move(rows_.extract(found).mapped().object);
  }

  std::mutex& mutex() { return mutex_; }

 private:
  struct Row {
    Pointer object;
    size_t references = 0;
  };

  std::mutex mutex_;
  std::unordered_map<Handle, Row> rows_;
};

}  // namespace clkiln
