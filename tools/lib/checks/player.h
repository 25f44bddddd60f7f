// An ordinary OpenCL application whose calls come from a script, and which tells all that it sees.
// Programs and kernels have names that the script chooses. A command about one that does not exist does nothing, so any
// part of a script is a script too. docs/testers.md lists the commands.
#pragma once

#include <functional>
#include <map>

#include "runtime/support/opencl.h"

namespace clkiln {

class Player {
 public:
  /// Starts with a context of all `devices`, which are of one platform.
  Player(const Dispatch& cl, DeviceIds devices);

  /// Throws Error if there is no such command, or if it lacks arguments.
  static void check(const Strings& command);
  /// Returns what the command saw, in whole lines.
  std::string play(const Strings& command);

  /// Builds `source`, launches its kernel k, and releases both. Several threads may do this at once.
  std::string result_of(const std::string& source, const std::string& options) const;
  cl_program from_source(const Strings& texts) const;

 private:
  using Words = const Strings&;
  using StepCall = std::function<cl_int(cl_uint, const cl_device_id*, BuildCallback, void*)>;
  struct Command {
    size_t arguments;
    std::string (*play)(Player&, Words);
  };
  struct HeldProgram {
    cl_program handle = nullptr;
    int references = 0;
  };
  struct HeldKernel {
    cl_kernel handle = nullptr;
    cl_program owner = nullptr;
    int references = 0;
  };
  static const std::map<std::string, Command>& commands();

  /// These two throw Absent.
  HeldProgram& program(const std::string& name);
  HeldKernel& kernel(const std::string& name);
  std::string keep(const std::string& name, cl_program handle);
  std::string keep(const std::string& name, cl_kernel handle, cl_program owner, cl_int code);

  std::string start_over(DeviceIds devices);
  std::string split_device(size_t count);
  std::string take_functions_by_address();
  std::string step(const StepCall& call, const cl_program& subject) const;
  std::string compile(Words words);
  std::string link(Words words);
  std::string load(Words words);
  std::string save(Words words);
  std::string code_of(cl_program program) const;
  std::string all_kernels(cl_program program) const;
  std::string run(cl_program program, size_t global = 1, size_t local = 1) const;
  std::string run_on(cl_device_id device, cl_program program, const char* name, size_t global, size_t local) const;
  std::string run_everywhere(cl_program program) const;
  std::string run_binaries(cl_program program) const;
  std::string build_at_once(Words words);
  /// Puts all of these kernels into one queue before it is flushed.
  std::string launch_together(Words words);
  std::string launch_and_settle(cl_kernel kernel, cl_device_id device, size_t global = 1, size_t local = 1) const;
  std::string write_global(Words words);
  void* address_of(const char* function) const;
  cl_device_id first_device() const { return listed_.empty() ? devices_.at(0) : listed_[0]; }

  const Dispatch& loader_;
  Dispatch cl_;
  const DeviceIds all_devices_;
  cl_context context_ = nullptr;
  DeviceIds devices_;
  /// The device list of the following calls.
  DeviceIds listed_;
  bool with_callback_ = false;
  /// Kernels are listed by name, for a driver whose own order is random.
  bool any_order_ = false;
  /// Not after a build with -g, whose code on Intel's GPUs holds the number of the compile.
  bool shows_code_ = true;
  std::map<std::string, HeldProgram> programs_;
  std::map<std::string, HeldKernel> kernels_;
};

}  // namespace clkiln
