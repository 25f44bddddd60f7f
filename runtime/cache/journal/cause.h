// Why a build went as it did, in one of a few ways by which builds can be counted.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace clkiln {

enum class Cause : uint8_t {
  /// Of the worker's event for an entry that nobody had asked for yet, and of the build that then used it.
  built_ahead,
  first_build,
  not_stored_yet,
  entry_is_gone,
  damaged_entry,
  unreadable_entry,
  full_disk,
  refresh,
  other_step,
  source_changed,
  constant_changed,
  header_changed,
  input_changed,
  option_changed,
  path_changed,
  environment_changed,
  other_layer,
  driver_changed,
  clkiln_changed,
  other_device,
  debug_switched,
  cache_is_off,
  untried_driver,
  unknown_driver,
  no_folder,
  unknown_function,
  not_cacheable,
  own_binary,
  failed_before,
  /// Of the events for what a driver compiles after a build: for its launches, and when it is asked for the binary.
  late_code,
  binary_query,
  own_trouble
};

/// The journal stores these words and JSON shows them, so they never change.
inline std::string_view name_of(Cause cause) {
  // clang-format off
  constexpr std::array names{
      "built ahead", "first build", "not stored yet", "its entry is gone", "a damaged entry",
      "an entry that cannot be read", "a full disk", "mode is refresh", "another kind of build",
      "the source changed", "a constant changed", "a header changed", "an input changed", "an option changed",
      "a path changed", "the environment changed", "another layer", "the driver changed", "clkiln was updated",
      "another device", "debug was switched", "the cache is off", "an untried driver", "an unknown driver",
      "no cache folder", "an unknown function", "it cannot be cached", "the application's own binary",
      "it failed before", "compiled after the build", "compiled for the binary", "trouble in clkiln"};
  // clang-format on
  static_assert(names.size() == static_cast<size_t>(Cause::own_trouble) + 1);
  return names.at(static_cast<size_t>(cause));
}

}  // namespace clkiln
