// One program of the application's: what it was made from, what its builds have left, and the calls that change that.
#pragma once

#include <condition_variable>

#include "runtime/program/api_arguments.h"
#include "runtime/program/live_kernels.h"
#include "runtime/program/route.h"

namespace clkiln {

class Program {
 public:
  using State = std::shared_ptr<const ProgramState>;

  /// `origin` is the source, IL or binaries that the driver made `handle` from.
  Program(Runtime& runtime, cl_program handle, cl_context context, Recipe origin);
  /// The result of a link.
  Program(Runtime& runtime, cl_context context, BuildResult& linked, const ApiArguments& arguments);

  /// clBuildProgram, or with Step::compile, clCompileProgram.
  [[nodiscard]] Ending build(Step step, const ApiArguments& arguments);
  /// Whether the driver may return from a step with a callback before that has ended.
  bool may_go_on_in_background() const;
  cl_int set_constant(cl_uint id, size_t size, const void* value);

  cl_int info(const Query& query);
  cl_int build_info(cl_device_id device, const Query& query) const;

  const Dispatch& cl() const { return runtime_.cl; }
  cl_program handle() const { return handle_; }
  cl_context context() const { return context_; }
  State state() const;
  /// The state whose code runs: the present one, unless the latest step left an earlier twin in use.
  State running_state() const;

  /// How a link for `devices` would describe this input. Its digest is empty if that cannot be done.
  Recipe as_input(const DeviceIds& devices) const;

  /// Builds the real program, and drops the entries of `failed`, whose twin has not made a kernel that it should have.
  /// Returns the state that takes its place, or null.
  [[nodiscard]] State replace_twin(const State& failed);
  /// Comes before any listing of the kernels. Where earlier builds show in that list, only the real program has it.
  void prepare_listing();
  /// What a function gets of a program: we can put the holder of the code in the place of an argument, but not in a
  /// list.
  enum class Given { holder, handle };
  /// For a function that we do not know, and so might do anything: leaves all further steps to the driver, and moves
  /// the code to the real program unless the twin's kernels may have left something in it. The name must last.
  void leave_to_driver(const char* function, Given given);
  /// After trouble of ours: makes the real program speak for itself again. Returns the one that is to get the call.
  cl_program give_up();

  /// A kernel calls these when it comes and goes.
  void attach(const State& from);
  void detach(const State& from);

 private:
  class BuildGuard;

  cl_int build_on(const DeviceIds& devices, Step step, const ApiArguments& arguments, CallbackState& callback);
  cl_int leave_refusal_to_driver(Step step, const ApiArguments& arguments, CallbackState& callback);
  cl_int forward(cl_program target, Step step, const ApiArguments& arguments, CallbackState& callback) const;
  /// These need the guard.
  BuildRequest request_for(Step step, const ApiArguments& arguments, const DeviceIds& devices) const;
  cl_int take_step(const BuildRequest& request, CallbackState& callback);
  BuildResult step_by(Route route, const BuildRequest& request);
  BuildResult step_on_real_program(const BuildRequest& request);
  void adopt_new_program(BuildResult& result, const std::string& asked_options);
  void adopt_real_program(BuildResult& result, const std::string& asked_options);
  bool stays_in_use(const ProgramState& earlier, const BuildResult& later) const;
  /// Returns false, and leaves the code where it is, unless the real program can be given the very same.
  bool move_code_to_real_program();

  /// See LiveKernels::hidden_from_real_program.
  State hidden_kernels() const;
  cl_program real() const { return history_.relinked ? history_.relinked.get() : handle_; }
  void forget_steps();
  void replace_state(ProgramState next);
  void replace_state(State next);

  Runtime& runtime_;
  cl_program handle_;
  cl_context context_;
  /// Made beforehand, so that giving up needs no memory.
  const State unbuilt_;
  const DeviceIds devices_;
  /// Belongs to whoever has the guard.
  ProgramHistory history_;

  mutable std::mutex mutex_;
  std::condition_variable idle_;
  Recipe origin_;
  State state_;
  LiveKernels kernels_;
  /// The devices of the step that is running.
  const DeviceIds* in_progress_ = nullptr;
  /// How many states have followed the first.
  size_t changes_ = 0;
  /// A kernel was made from the present code.
  bool code_used_ = false;
  /// Null unless it has been left to the driver.
  const char* unknown_function_ = nullptr;
};

}  // namespace clkiln
