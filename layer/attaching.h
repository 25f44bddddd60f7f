// Starting the layer, with or without instruments.
#pragma once

#include "layer/layer.h"

namespace clkiln {

inline constexpr size_t all_entries = sizeof(Dispatch) / sizeof(void*);

/// It passes from one library to the other, so it holds nothing of the C++ runtime.
struct Attachment {
  cl_uint entries;
  const Dispatch* below;
  /// Addresses in the loader, and in the library that the loader knows as our layer.
  const void* in_loader;
  const void* in_layer;
};

/// Returns the table for the loader.
const Dispatch* start_layer(const Attachment& attachment, Settings settings, std::unique_ptr<Instruments> instruments);

// All that the library of instruments exports. The first returns null after any trouble.
extern "C" const Dispatch* clkiln_start_with_instruments(const Attachment* attachment) noexcept;
extern "C" void clkiln_end_instruments() noexcept;

}  // namespace clkiln
