// A build takes code from another, and nothing else. These give an entry what is the taker's own.
#pragma once

#include "runtime/cache/store/entry.h"
#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// Puts the options of `recipe` wherever the entry shows those that it was made with: in the driver's answers, the log
/// and the binary. The two differ in their include folders, or in the order and spelling of `-D`.
void give_own_options(Entry& entry, const Recipe& recipe, const DriverRow& row);
/// Makes it the entry of these inputs, which have its normal form or are its own, and restores what was withheld.
void give_own_inputs(Entry& entry, KeyInputs key_inputs);

}  // namespace clkiln
