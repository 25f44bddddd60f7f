// The Intel GPUs that IGC can compile for, and what it must be told about each.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "runtime/model/target.h"

namespace clkiln {

/// Lists are separated by spaces.
struct TargetRow {
  std::string_view name;
  /// Patterns for PCI ids, as four hexadecimal digits. The first is the one to compile for when there is no device.
  std::string_view device_ids;
  uint32_t product;
  uint32_t core;
  uint32_t revision;
  uint32_t subslices;
  uint32_t eus_in_subslice;
  uint32_t threads_in_eu;
  float timer_resolution;
  bool preempts_mid_thread;
  std::string_view internal_options;
  std::string_view internal_options_at_revision_0;
  /// Names of groups of extensions and features, beyond those that all have.
  std::string_view abilities;
};

const TargetRow& row_of(const Target& target);
/// Those that the driver gives IGC for a step with `options`. A link gets no extensions.
std::string internal_options_for(const Target& target, std::string_view options, bool with_extensions);

std::span<const TargetRow> target_table();
/// Throws Error, listing the names, if there is no such target.
Target target_named(std::string_view name);
/// Null for a device that is not in the table.
const TargetRow* target_with_id(uint32_t device_id);

}  // namespace clkiln
