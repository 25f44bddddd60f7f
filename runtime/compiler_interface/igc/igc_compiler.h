// The back end that hands a step to the Intel Graphics Compiler, which runs in the helper.
#pragma once

#include "runtime/compiler_interface/compiler_interface.h"
#include "runtime/drivers/intel_gpu/targets.h"
#include "runtime/support/helper_pool.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct IgcRequest {
  Target target;
  Recipe recipe;
  /// For a link, the binary of each input.
  Strings objects;
  /// Whose descriptors an include folder under /proc/self means.
  int32_t process = 0;
  /// See BuildRequest. With it, the helper looks in these caches for the back end's work.
  std::string back_end_inputs;
  Strings caches;
  CLKILN_FIELDS(target, recipe, objects, process, back_end_inputs, caches)
};

struct IgcReply {
  /// In the driver's container. Empty if the step failed.
  std::string binary;
  std::string log;
  /// Why IGC could not be asked at all, if it could not.
  std::string trouble;
  Duration processor_time{};
  /// As an entry has them.
  CacheKey back_end_key;
  std::string back_end_log;

  bool was_cut_off = false;
  CLKILN_FIELDS(binary, log, trouble, processor_time, back_end_key, back_end_log, was_cut_off)
};

/// The helper's last words, if it was IGC that ended it.
inline constexpr std::string_view igc_crash_words = "IGC failed on this program";

class IgcCompiler : public CompilerInterface {
 public:
  /// As `DriverRow::back_end` has it.
  static constexpr std::string_view name = "IGC";
  /// A pattern for the variables that it reads itself.
  static constexpr std::string_view variables = "IGC_*";
  /// Describes the compiler where it runs without a driver.
  static const DriverRow& row();
  /// The SPIR-V or bitcode that `binary` is or holds, which IGC can take further; empty if there is none.
  static std::string intermediate_in(std::string_view binary);
  /// A target may come from anywhere. Throws Error if its options could do more than select code.
  static void check_is_plain(const Target& target);

  IgcCompiler(const Dispatch& cl, const Settings& settings) : cl_(cl), settings_(settings) {}
  BuildResult compile(const BuildRequest& request) override;

 private:
  IgcReply translate(const BuildRequest& request, size_t device);
  BuildResult load(const BuildRequest& request, std::vector<IgcReply> replies) const;

  const Dispatch& cl_;
  const Settings& settings_;
  HelperPool helpers_;
};

/// A step that the driver has not seen, and that failed with `log`.
BuildResult failed_step(const Dispatch& cl, const BuildRequest& request, const std::string& log);

}  // namespace clkiln
