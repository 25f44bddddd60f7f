// One kernel of the application's. The handle is the driver's own; this keeps the program alive, and answers what a
// binary has forgotten.
#pragma once

#include <span>

#include "runtime/program/program.h"

namespace clkiln {

class Kernel {
 public:
  /// `handle` was made from the code of `state`.
  Kernel(std::shared_ptr<Program> program, Program::State state, cl_kernel handle);
  /// For a clone.
  Kernel(const Kernel& original, cl_kernel handle);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel() { program_->detach(state_); }

  cl_program owner() const { return program_->handle(); }
  /// That of a build which its code came from; empty if that was not cached.
  CacheKey key() const;
  const ProgramState& state() const { return *state_; }
  cl_int info(const Query& query) const;
  cl_int argument_info(cl_uint index, const Query& query) const;
  cl_int work_group_info(cl_device_id device, const Query& query) const;

 private:
  struct OnDevice {
    cl_device_id device;
    const KernelAnswers* answers;
    /// Before any argument was set. Local arguments add to it.
    cl_ulong local_memory_at_start;
  };

  const std::shared_ptr<Program> program_;
  const Program::State state_;
  cl_kernel handle_;
  /// Empty if the driver's own answers are right.
  std::vector<OnDevice> records_;
};

/// clCreateKernelsInProgram for the code of `state`, in the order that a build from source gave.
cl_int create_kernels(const Dispatch& cl, const ProgramState& state, cl_uint room, cl_kernel* kernels, cl_uint& count);

}  // namespace clkiln
