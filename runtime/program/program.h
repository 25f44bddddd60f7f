// One program of the application's: what it was made from, what its builds have left, and the calls that change that.
#pragma once

#include <condition_variable>

#include "runtime/program/call.h"
#include "runtime/program/program_history.h"

namespace clkiln {

class Program {
 public:
  using State = std::shared_ptr<const ProgramState>;

  /// `origin` is the source, IL or binaries that the driver made `handle` from.
  Program(Runtime& runtime, cl_program handle, cl_context context, Recipe origin);
  /// The result of a link.
  Program(Runtime& runtime, cl_context context, Built& linked, const Call& call);

  /// clBuildProgram, or with Step::compile, clCompileProgram.
  cl_int build(Step step, const Call& call);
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
  /// This program as a real compile made it, since a link of loaded objects loses things. Null if the compile would
  /// not give the same again.
  cl_program really_compiled();

  /// Builds the real program, and drops the entries of `failed`, whose twin has not made a kernel that it should have.
  /// Returns the state that takes its place, or null.
  State replace_twin(const State& failed);
  /// Comes before any listing of the kernels. Where earlier builds show in that list, only the real program has it.
  void prepare_listing();
  /// For a function that we do not know, and so might do anything: leaves all further steps to the driver, and builds
  /// the real program unless the twin's kernels may have left something in it.
  void leave_to_driver();

  /// A kernel calls these when it comes and goes.
  void attach(const State& from);
  void detach(const ProgramState& from);

 private:
  class Turn;

  Order prepare(Step step, const Call& call, const DeviceIds& devices) const;
  cl_int forward(cl_program target, Step step, const Call& call, Notice& notice) const;
  /// These need the turn. With an `obstacle`, the step goes to the real program and is not cached.
  cl_int take_step(Order order, const Call& call, std::string obstacle, Notice& notice);
  std::optional<Built> step_on_twin(Order order);
  Built step_on_real_program(Order order, const std::string& obstacle);
  void adopt(Built& built, const ProgramState& before, const Call& call);
  bool move_code_home();
  bool outlasts(const ProgramState& earlier, Step step) const;

  /// The state whose loaded code or twin has live kernels, if any has. The real program knows nothing of those.
  State hidden_kernels() const;
  cl_program real() const { return history_.relinked() ? history_.relinked()->get() : handle_; }
  void forget_steps();
  void replace_state(ProgramState next);

  Runtime& runtime_;
  cl_program handle_;
  cl_context context_;
  /// Belongs to whoever has the turn.
  ProgramHistory history_;

  mutable std::mutex mutex_;
  std::condition_variable idle_;
  Recipe origin_;
  State state_;
  /// The real program has this state's code too, but not what its kernels have left in their variables.
  State survivor_;
  /// No step has run yet.
  bool fresh_ = true;
  /// The devices of the step that is running.
  std::optional<DeviceIds> in_progress_;
  size_t own_kernels_ = 0;
  size_t twin_kernels_ = 0;
  /// That of the latest kernel of a twin.
  std::weak_ptr<const ProgramState> state_of_kernels_;
  /// That of the handle's own kernels, where the handle is a link that was loaded.
  std::weak_ptr<const ProgramState> loaded_link_;
  bool rebuilt_ = false;
  /// A kernel was made from the present code.
  bool code_used_ = false;
  OwnedProgram really_compiled_;
};

}  // namespace clkiln
