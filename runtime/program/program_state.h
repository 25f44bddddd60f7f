// What a program's builds have left, for each of its devices, and the queries that this answers.
// A state never changes: each build makes a new one, and a kernel keeps the one that it came from.
#pragma once

#include "runtime/program/catching_up.h"
#include "runtime/program/device_code.h"

namespace clkiln {

/// A step that has ended, as the next state needs to know it.
struct EndedStep {
  /// The state takes its program.
  BuildResult& result;
  /// That of the result.
  std::shared_ptr<const Recipe> recipe;
  cl_context context;
  /// Those that the application gave.
  std::string asked_options;
  /// Its devices for which the real program had caught up with other code.
  DeviceIds with_other_code;
};

class ProgramState {
 public:
  ProgramState(const Dispatch& cl, cl_program handle, const DeviceIds& devices);

  ProgramState after(Runtime& runtime, const EndedStep& step) const;
  /// The state once the real program has caught up. It then holds the code of each device for which that was exact.
  ProgramState caught_up(const ProgramHistory& history) const;
  /// This state, but with the kernels of `earlier`, whose code the latest step has left in use.
  ProgramState running_code_of(std::shared_ptr<const ProgramState> earlier) const;

  DeviceIds devices() const;
  const std::vector<DeviceCode>& codes() const { return codes_; }
  /// A sub-device shares the code of the device that it is part of. Null for a foreign device.
  const DeviceCode* code_of(cl_device_id device) const;
  /// The program that kernels are made from. It is the holder of each device that has code.
  cl_program holder() const { return holder_.get(); }
  bool has_twin() const { return holder() != handle_; }
  /// The code came from binaries.
  bool loaded() const { return loaded_; }
  /// The holder, or in place of a loaded one what a real compile makes. Null if that would not be the same code.
  cl_program really_compiled() const { return loaded_ ? real_compile_->program(codes_) : holder(); }
  /// Null unless kernels come from an earlier state.
  const std::shared_ptr<const ProgramState>& earlier_executable() const { return earlier_executable_; }
  /// Of the driver, once a step has run.
  const DriverRow& row() const { return *row_; }
  /// Of the first device that has any, or null.
  LateCode* late_code() const;
  /// The first record, or null.
  const Entry* record() const;
  /// The error that stands in for the driver's, where the code is a loaded object or library.
  cl_int kernel_refusal() const { return loaded_ ? record()->answers.kernel_refusal : CL_SUCCESS; }
  /// The same for clCreateKernelsInProgram.
  cl_int list_refusal() const;

  /// Whether the code was loaded, and its record lists the kernel `name`, or for no name any kernel.
  bool promises_kernel(std::string_view name) const;

  cl_int program_info(const Query& query) const;
  /// After `query` has fetched the binaries: notes which builds they come from.
  void remember_origins(Runtime& runtime, const Query& query) const noexcept;
  cl_int build_info(cl_device_id device, const Query& query) const;

 private:
  DeviceCode new_code(Runtime& runtime, const EndedStep& step, const DeviceCode& old, size_t index) const;
  void carry_over_failure(const DeviceCode& old, DeviceCode& next) const;
  void unite(cl_context context);
  /// Some drivers take a device off a program's list when a step leaves it without code.
  bool real_lists(cl_device_id device) const;
  DeviceCode with_binary_only(const DeviceCode& code, const SharedProgram& holder) const;
  bool is_changed() const;
  /// It may be a view of `room`.
  std::string_view binary_of(const DeviceCode& code, std::string& room) const;
  cl_int binaries(const Query& query) const;

  const Dispatch* cl_;
  cl_program handle_;
  const DriverRow* row_ = &unknown_driver_row();
  std::vector<DeviceCode> codes_;
  SharedProgram real_;
  SharedProgram holder_;
  bool loaded_ = false;
  std::shared_ptr<RealCompile> real_compile_;
  std::shared_ptr<const ProgramState> earlier_executable_;
};

/// Whether the driver leaves `old` as it is in a step on the real program that succeeds.
bool step_keeps(const DeviceCode& old, const Recipe& step, const RebuildRules& rules);

}  // namespace clkiln
