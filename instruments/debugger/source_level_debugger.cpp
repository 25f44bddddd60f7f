#include "instruments/debugger/source_level_debugger.h"

#include <algorithm>

#include "instruments/debugger/report.h"
#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/model/options.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/binaries/reading.h"

namespace clkiln {
namespace {

void add_once(std::string& options, std::string_view option) {
  if (!has_option(options, option)) options = joined_options(options, option);
}

void write_report(const std::string& folder, const BuildRequest& request, const BuildResult& result,
                  const Event& event) {
  static std::atomic<unsigned> serial;
  try {
    make_folders(folder);
    replace_file(fmt::format("{}/{}-{}-{}-{}-{}.txt", folder, safe_file_name(event.application),
                             safe_file_name(event.label.empty() ? "program" : event.label),
                             event.time.time_since_epoch() / 1s, this_process(), serial++),
                 build_report(event.application, request->rewrites.asked_options, result));
  } catch (const Error& error) {
    warn(fmt::format("report_dir: {}", error.what()));
  }
}

}  // namespace

void SourceLevelDebugger::start() {
  try {
    if (!settings_.debugger.empty()) debugger_ = load_plug_in(settings_.debugger);
  } catch (const Error& error) {
    warn(fmt::format("debugger: {}; builds go on without it", error.what()));
  }
  if (!debugger_ && settings_.debug) debugger_ = built_in_debugger(cache_.usable() ? cache_.folder() : CacheFolder(""));
}

bool SourceLevelDebugger::active() {
  if (!settings_.debug && settings_.debugger.empty()) return false;
  std::call_once(started_, [this] { start(); });
  return debugger_ != nullptr;
}

std::string SourceLevelDebugger::prepare(const Devices& devices, const std::string& text, Recipe& recipe,
                                         Strings& notes) {
  const std::lock_guard lock(mutex_);
  const DriverRow& row = *devices.at(0).driver->row;
  add_once(recipe.internal_options, "-cl-kernel-debug-enable");
  if (recipe.step == Step::link && !row.options.links_take_debug_options) return {};
  if (row.options.debug_option_trouble.empty())
    add_once(recipe.options, "-g");
  else
    notes.push_back(fmt::format("-g is left out: {} {}", row.name, row.options.debug_option_trouble));
  if (!settings_.debug_optimized && debugger_->wants_unoptimized_code()) add_once(recipe.options, "-cl-opt-disable");
  if (text.empty()) return {};
  std::string file;
  try {
    for (const Device& device : devices) file = debugger_->notify_source(device.id, text);
  } catch (const Error& error) {
    warn(fmt::format("debug: {}", error.what()));
  }

  if (file.empty()) return {};
  if (row.options.source_file_option.empty() || file.find_first_of("\"'\\\n") != std::string::npos)
    return has_option(recipe.options, "-s") ? "" : file;
  recipe.options = joined_options(fmt::format("{} \"{}\"", row.options.source_file_option, file), recipe.options);
  return {};
}

void SourceLevelDebugger::notify_kernels(const Dispatch& cl, const BuildRequest& request, const BuildResult& result) {
  const std::lock_guard lock(mutex_);
  const BinaryReader& format = reader_for(request.row());
  cl_program code = result.made ? result.made.get() : request->program;
  for (size_t i = 0; i < request->devices.size(); ++i) {
    cl_device_id device = request->devices[i].id;
    const Entry* record = result.records.empty() ? nullptr : result.records[i].get();
    Strings names = record != nullptr ? split(answer_to(record->answers.info, CL_PROGRAM_KERNEL_NAMES).text(), ";")
                                      : kernel_names(cl, code);
    std::ranges::sort(names);
    const std::string binary = !format.holds_debug_data() ? ""
                               : record != nullptr        ? record->binary
                                                          : binaries_of(cl, code, {device}).at(0);
    const std::string stem =
        request->rewrites.stem.empty() ? "program-" + digest(binary).substr(0, 16) : request->rewrites.stem;
    try {
      const KernelInfos decoded = decode_binary(binary).value_or(ProgramInfo()).kernels;
      auto data = format.debug_data(binary);
      for (const std::string& name : names) {
        const auto info = std::ranges::find(decoded, name, &KernelInfo::name);
        debugger_->notify_kernel(device, request->program != nullptr ? request->program : code, stem,
                                 {name, info == decoded.end() ? "" : info->isa, std::move(data[name])});
      }
    } catch (const Error& error) {
      warn(fmt::format("debug: {}", error.what()));
    }
  }
}

void SourceLevelDebugger::tell_of(const Dispatch& cl, const BuildRequest& request, const BuildResult& result,
                                  const Event& event) {
  if (result.succeeded && result.recipe.makes_executable() && !request.is_in_background() && active())
    notify_kernels(cl, request, result);
  if (!settings_.report_dir.empty() && report_is_due(result))
    write_report(settings_.report_dir, request, result, event);
}

void SourceLevelDebugger::forget_devices() {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && debugger_) debugger_->forget_devices();
}

}  // namespace clkiln
