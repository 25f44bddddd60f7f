#include "runtime/debugger/source_level_debugger.h"

#include <algorithm>

#include "runtime/model/kernel_info.h"
#include "runtime/model/options.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

void add_once(std::string& options, std::string_view option) {
  if (!has_option(options, option)) options = joined_options(options, option);
}

}  // namespace

void SourceLevelDebugger::start() {
  try {
    if (!settings_.debugger.empty()) debugger_ = load_plug_in(settings_.debugger);
  } catch (const Error& error) {
    warn(fmt::format("debugger: {}; builds go on without it", error.what()));
  }
  if (!debugger_ && settings_.debug)
    debugger_ = built_in_debugger(cache_.usable() ? cache_.folder().path("sources") : "");
}

bool SourceLevelDebugger::active() {
  if (!settings_.debug && settings_.debugger.empty()) return false;
  std::call_once(started_, [this] { start(); });
  return debugger_ != nullptr;
}

std::string SourceLevelDebugger::prepare(Order& order, const std::string& text) {
  const std::lock_guard lock(mutex_);
  Recipe& recipe = order.recipe;
  const DriverRow& row = *order.devices.at(0).driver->row;
  add_once(recipe.internal_options, "-cl-kernel-debug-enable");
  if (recipe.step == Step::link && !row.intel_gpu) return {};  // other linkers take none of these options
  if (row.debug_option_trouble.empty())
    add_once(recipe.options, "-g");
  else
    order.notes.push_back(fmt::format("-g is left out: {} {}", row.name, row.debug_option_trouble));
  if (!settings_.debug_optimized && debugger_->wants_unoptimized_code()) add_once(recipe.options, "-cl-opt-disable");
  if (text.empty()) return {};
  std::string file;
  try {
    for (const Device& device : order.devices) file = debugger_->notify_source(device.id, text);
  } catch (const Error& error) {
    warn(fmt::format("debug: {}", error.what()));
  }

  if (file.empty()) return {};
  if (!row.intel_gpu || file.find_first_of("\"'\\\n") != std::string::npos)
    return has_option(recipe.options, "-s") ? "" : file;
  recipe.options = joined_options(fmt::format("-s \"{}\"", file), recipe.options);
  return {};
}

void SourceLevelDebugger::notify_kernels(const Order& order, cl_device_id device, cl_program program, Strings names,
                                         const std::string& binary) {
  const std::lock_guard lock(mutex_);
  try {
    const KernelInfos decoded = binary.empty() ? KernelInfos() : decode_kernels(binary);
    auto data = intel::debug_data_in(binary);
    const std::string stem = order.stem.empty() ? "program-" + digest(binary).substr(0, 16) : order.stem;
    std::ranges::sort(names);
    for (const std::string& name : names) {
      const auto info = std::ranges::find(decoded, name, &KernelInfo::name);
      debugger_->notify_kernel(device, program, stem,
                               {name, info == decoded.end() ? "" : info->isa, std::move(data[name])});
    }
  } catch (const Error& error) {
    warn(fmt::format("debug: {}", error.what()));
  }
}

void SourceLevelDebugger::forget_devices() {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && debugger_) debugger_->forget_devices();
}

}  // namespace clkiln
