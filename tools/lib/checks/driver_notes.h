// What only the audit, the tester and a replay need to know of a driver.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

/// Shell patterns for paths without links, in groups that each have a reason. `~` is the home folder, `{prefix}` is two
/// folders above the driver's library, and `{cuda}` two above a ptxas in PATH.
using HarmlessPaths = std::initializer_list<Names>;

struct DriverNotes {
  /// What it reads and runs that stays out of the key. The audit lets nothing else pass.
  HarmlessPaths harmless_files = {};
  HarmlessPaths harmless_programs = {};
  /// What its logs say in place of the compiler's messages, when that has failed over an option.
  std::string_view message_that_hides_errors = {};
  /// A linked program lists its kernels in another order each time.
  bool lists_kernels_at_random = false;
  /// In some versions, rebuilding a program with global variables damages the heap, so the tester does not.
  bool rebuild_damages_heap = false;
  /// A kernel's name is that of a wrapper, and its body has this before the name.
  std::string_view prefix_of_kernel_body = {};
};

DriverNotes notes_on(const DriverRow& row);

/// Whether `variables` make a driver stand in for a GPU. It then accepts launches, and what they write is noise.
bool stands_in_for_gpu(const Strings& variables);
/// The assignment that gives such a driver a second device.
inline constexpr std::string_view second_stand_in = "CreateMultipleRootDevices=2";

// The same for all drivers.
extern const HarmlessPaths harmless_files_of_all;
/// These are harmless only where a driver starts or launches.
extern const HarmlessPaths descriptions_of_system;
bool is_harmless_for_all(std::string_view variable);

}  // namespace clkiln
