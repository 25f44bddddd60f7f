// The back end that hands a step to the driver's own compiler.
#pragma once

#include <atomic>

#include "runtime/compiler_interface/compiler_interface.h"

namespace clkiln {

class DriverCompiler : public CompilerInterface {
 public:
  explicit DriverCompiler(const Dispatch& cl) : cl_(cl) {}
  BuildResult compile(const BuildRequest& request) override;
  /// The driver has been spared this step, and has loaded `twin` instead, unless that is null.
  void note_hit(const BuildRequest& request, cl_program twin);

 private:
  void make_up_for_warning_options(const BuildRequest& request);
  /// The programs for the recipe's embedded headers or inputs. Those that it has to make go to `own`.
  std::vector<cl_program> parts_of(const BuildRequest& request, std::vector<OwnedProgram>& own,
                                   std::string& why_inexact);

  const Dispatch& cl_;
  std::atomic<bool> has_had_werror_ = false;
  std::atomic<bool> has_missed_w_ = false;
};

/// A program that holds the recipe's source, IL or binaries, not yet result. Throws Error if the driver refuses them.
OwnedProgram create_program(const Dispatch& cl, cl_context context, const DeviceIds& devices, const Recipe& recipe);

/// One binary for each device. Null if the driver refuses them.
OwnedProgram load_binaries(const Dispatch& cl, cl_context context, const DeviceIds& devices,
                           const std::vector<std::string_view>& binaries);

/// Returns whether the driver takes them all.
bool set_constants(const Dispatch& cl, cl_program program, const Recipe& recipe);

cl_build_status build_status(const Dispatch& cl, cl_program program, cl_device_id device);

}  // namespace clkiln
