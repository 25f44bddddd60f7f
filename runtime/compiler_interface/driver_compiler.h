// The back end that hands a step to the driver's own compiler.
#pragma once

#include "runtime/compiler_interface/compiler_interface.h"

namespace clkiln {

class DriverCompiler : public CompilerInterface {
 public:
  explicit DriverCompiler(const Dispatch& cl) : cl_(cl) {}
  Compiled compile(const Order& order) override;

 private:
  std::vector<OwnedProgram> make_parts(const Order& order);

  const Dispatch& cl_;
};

/// A program that holds the recipe's source, IL or binaries, not yet built. Throws Error if the driver refuses them.
OwnedProgram create_program(const Dispatch& cl, cl_context context, const DeviceIds& devices, const Recipe& recipe);

/// One binary for each device. Null if the driver refuses them.
OwnedProgram load_binaries(const Dispatch& cl, cl_context context, const DeviceIds& devices,
                           const std::vector<std::string_view>& binaries);

cl_build_status build_status(const Dispatch& cl, cl_program program, cl_device_id device);

}  // namespace clkiln
