// The back end that hands a step to the Intel Graphics Compiler, which runs in the helper.
#pragma once

#include "runtime/compiler_interface/compiler_interface.h"
#include "runtime/support/helper.h"
#include "runtime/support/settings.h"

namespace clkiln {

struct IgcRequest {
  Target target;
  Recipe recipe;
  /// For a link, the binary of each input.
  Strings objects;
  /// Whose descriptors an include folder under /proc/self means.
  int32_t process = 0;
  CLKILN_FIELDS(target, recipe, objects, process)
};

struct IgcReply {
  /// In the driver's container. Empty if the step failed.
  std::string binary;
  std::string log;
  CLKILN_FIELDS(binary, log)
};

class IgcCompiler : public CompilerInterface {
 public:
  IgcCompiler(const Dispatch& cl, const Settings& settings);
  Compiled compile(const Order& order) override;
  /// A failed step whose log is `log`.
  Compiled failure(const Order& order, const std::string& log) const;

 private:
  IgcReply translate(const Order& order, size_t device);
  Compiled load(const Order& order, std::vector<IgcReply> replies) const;

  const Dispatch& cl_;
  const Settings& settings_;
  Helpers helpers_;
};

}  // namespace clkiln
