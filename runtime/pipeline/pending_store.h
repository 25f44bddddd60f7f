// Entries that wait for their binaries, on a driver where asking for those costs more than the build.
#pragma once

#include "runtime/pipeline/runtime.h"

namespace clkiln {

class PendingStore {
 public:
  PendingStore(Runtime& runtime, Recipe recipe, DeviceIds devices, std::vector<Entry> entries)
      : runtime_(runtime), recipe_(std::move(recipe)), devices_(std::move(devices)), entries_(std::move(entries)) {}
  PendingStore(const PendingStore&) = delete;
  PendingStore& operator=(const PendingStore&) = delete;
  /// The code is gone, and with it the chance of further launches, so the finisher may start.
  ~PendingStore();

  /// For when the application has paid for the binaries anyway. The finisher still adds what launches specialise.
  void store_now(cl_program program);

 private:
  Runtime& runtime_;
  const Recipe recipe_;
  const DeviceIds devices_;
  const std::vector<Entry> entries_;
  std::atomic<bool> stored_ = false;
};

}  // namespace clkiln
