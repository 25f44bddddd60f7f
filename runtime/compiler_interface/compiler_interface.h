// What turns a recipe into code. The cache and `Program` do not know which compiler is behind it.
#pragma once

#include "runtime/cache/identity.h"
#include "runtime/compiler_interface/notification.h"
#include "runtime/model/answers.h"
#include "runtime/model/recipe.h"
#include "runtime/model/targets.h"

namespace clkiln {

/// One step to carry out.
struct Order {
  Recipe recipe;
  cl_context context = nullptr;
  Devices devices;
  /// The devices as the application named them, if it did.
  DeviceIds named;
  /// The driver's program that holds the recipe's source. Without one, the back end makes its own.
  cl_program program = nullptr;
  /// The driver's programs for the recipe's headers or inputs. Without them, the back end makes its own.
  std::vector<cl_program> parts;
  /// The application gave a callback. Some drivers answer differently then.
  bool notify = false;
  /// Only the driver can refuse this call as it should be refused.
  bool driver_only = false;
  /// The code is to end up in `program` itself, whose earlier steps may show in the result.
  bool in_place = false;
  /// The binaries will be asked for anyway, and no kernel will be launched.
  bool wants_binaries = false;
  /// No application waits for it, so it counts as the worker's time, and as neither hit nor miss.
  bool unattended = false;
  /// For IGC, one for each device. With these, the context may be null and the devices need not exist.
  std::vector<Target> targets;
  /// The options before they were rewritten.
  std::string asked_options;
  /// What `explain` is to say of the rewriting.
  Strings notes;
  /// The source's stable name, where it has been given one.
  std::string stem;
};

struct Compiled {
  cl_int code = CL_SUCCESS;
  /// A driver that reports through the callback returns CL_SUCCESS for a failed build too.
  bool succeeded = false;
  /// What a link was made from, if nobody else holds that. NVIDIA's driver may read it again.
  std::vector<OwnedProgram> inputs;
  /// The program that holds the result, unless that is the order's own.
  OwnedProgram made;
  Notice notice;
  /// The driver turned the call down, and the program answers as it did before.
  bool refused = false;
  /// The step failed, and the program still reports the options of the one before.
  bool kept_options = false;
  /// For each device, what this step added to the log.
  Strings logs;
  /// For each device, if the back end has the code itself and `made` cannot speak for the step.
  struct Output {
    ProgramAnswers answers;
    std::string binary;
  };
  std::vector<Output> outputs;
};

class CompilerInterface {
 public:
  virtual ~CompilerInterface() = default;
  /// Returns when the step has ended, and never calls the application.
  virtual Compiled compile(const Order& order) = 0;
};

}  // namespace clkiln
