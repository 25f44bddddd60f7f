// Everything that differs between drivers. No code outside this folder tests for a vendor, apart from the checks.
#pragma once

#include <array>

#include "runtime/drivers/binary_format.h"
#include "runtime/drivers/driver_habits.h"
#include "runtime/drivers/driver_inputs.h"
#include "runtime/drivers/piece_shelf.h"
#include "runtime/drivers/vendor_compiler.h"

namespace clkiln {

/// For `clkiln build` and `warm --target`.
struct OfflineUse {
  /// What its logs call the source, if they ignore #line.
  std::string_view source_name_in_logs = {};
  /// The lines of its logs that hold this tell a user nothing.
  std::string_view noise_in_logs = {};
  /// The variable that makes the driver compile for another processor, and its values for `--march`.
  std::string_view processor_variable = {};
  std::initializer_list<Spelling> processors = {};
  /// A word for `--device` that means one of its platforms.
  Spelling platform_word = {};
  /// If it compiles for devices that are not there: patterns for their names, two that the checks run on, and the
  /// package that has the driver.
  Names absent_names = {};
  Names absent_to_check = {};
  std::string_view package = {};
  /// The devices that `platform` can compile for without their being there, if it is this driver's.
  DeviceIds (*absent_devices)(const Dispatch& cl, cl_platform_id platform) = nullptr;
};

/// The major and the minor number.
using DriverVersion = std::array<unsigned, 2>;

struct DriverRow {
  std::string_view name;
  /// Patterns for the file name of the driver's library.
  Names library;
  /// If it is given, the row is only for drivers whose version is lower.
  DriverVersion below_version = {};
  /// The row comes from the driver's source and documents alone, so it is off until `doctor` has proved it.
  bool untried = false;
  /// Its compiler, if that can be called without it.
  const VendorCompiler* back_end = nullptr;

  CompilerIdentity compiler = {};
  EnvironmentRules environment = {};
  HeaderSearch headers = {};
  OwnFiles own_files = {};
  OptionRules options = {};
  BuildCosts costs = {};
  QueryHazards hazards = {};
  RebuildRules rebuilds = {};
  OfflineUse offline = {};
  const BinaryFormat* binaries = &plain_binaries;

  bool lacks_machine_code() const { return back_end != nullptr && back_end->adds_machine_code; }
  bool is_for_newest_version() const { return below_version[0] == 0; }
};

/// Assumes the worst, wherever that costs little. `row` must be a constant, since the result shares its lists.
constexpr DriverRow cautious(DriverRow row) {
  row.headers.stale_own_cache = true;
  row.options.apostrophes_quote = true;
  row.costs.compiles_on_own_threads = true;
  row.hazards.may_forget_constants = true;
  row.hazards.no_names_may_crash = true;
  row.rebuilds.first_device_speaks = true;
  row.rebuilds.holds_finished_kernels = true;
  return row;
}

}  // namespace clkiln
