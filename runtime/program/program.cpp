#include "runtime/program/program.h"

#include <algorithm>

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/program/replay.h"
#include "runtime/program/rewriting.h"

namespace clkiln {
namespace {

ProgramState unbuilt(const Dispatch& cl, cl_program program) {
  return {cl, program, ask(cl.clGetProgramInfo, CL_PROGRAM_DEVICES, program).array<cl_device_id>()};
}

}  // namespace

/// Keeps other steps out while one runs, without holding the lock.
class Program::Turn {
 public:
  Turn(Program& program, const DeviceIds& devices) : program_(program) {
    std::unique_lock lock(program.mutex_);
    if (program.in_progress_ && !program.runtime_.identities.identify(devices.at(0)).driver->row->queues_builds &&
        std::ranges::find_first_of(devices, *program.in_progress_) != devices.end()) {
      return;
    }
    program.idle_.wait(lock, [&] { return !program.in_progress_; });
    program.in_progress_ = devices;
    own_kernels = program.own_kernels_ > 0;
    twin_kernels = program.twin_kernels_ > 0;
    taken = true;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (!taken) return;
    const std::lock_guard lock(program_.mutex_);
    program_.in_progress_.reset();
    program_.idle_.notify_all();
  }

  bool taken = false;
  bool own_kernels = false;
  bool twin_kernels = false;

 private:
  Program& program_;
};

Program::Program(Runtime& runtime, cl_program handle, cl_context context, Recipe origin)
    : runtime_(runtime),
      handle_(handle),
      context_(context),
      origin_(std::move(origin)),
      state_(std::make_shared<ProgramState>(unbuilt(runtime.cl, handle))) {}

Program::Program(Runtime& runtime, cl_context context, Built& linked, const Call& call)
    : Program(runtime, linked.made.get(), context, {.language = Language::binary}) {
  adopt(linked, *state(), call);
}

cl_int Program::build(Step step, const Call& call) {
  cl_int code = CL_SUCCESS;
  Notice notice;
  if (const std::optional<DeviceIds> devices = devices_for(call, *state())) {
    const Turn turn(*this, *devices);
    if (!turn.taken) return CL_INVALID_OPERATION;
    if (step == Step::compile && runtime_.identities.identify(devices->at(0)).driver->row->compiles_only_if_held_once &&
        ask(cl().clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT, handle_).as<cl_uint>() > 1) {
      return CL_INVALID_OPERATION;
    }
    // Only the twin knows of its kernels, so it is the one to refuse.
    if (const State held = hidden_kernels(); held && !(step == Step::compile && held->row().compiles_despite_kernels))
      code = forward(held->code(), step, call, notice);
    if (code != CL_INVALID_OPERATION) {
      Order order = prepare(step, call, *devices);
      order.driver_only = turn.own_kernels;
      rewrite(runtime_, order);
      const char* obstacle = turn.own_kernels || turn.twin_kernels ? "the program has live kernels"
                             : call.repeats_a_device()             ? "the call names a device twice"
                                                                   : "";
      code = take_step(std::move(order), call, obstacle, notice);
    }
  } else {  // what we would refuse is the driver's to refuse
    const State held = hidden_kernels();
    code = forward(held ? held->code() : handle_, step, call, notice);
    if (code == CL_SUCCESS && !state()->slots().empty()) forget_steps();
  }
  if (notice.given) call.callback(handle_, call.user_data);  // it may release the program, or build it again
  return code;
}

Order Program::prepare(Step step, const Call& call, const DeviceIds& devices) const {
  std::unique_lock lock(mutex_);
  Recipe recipe = origin_;
  const DeviceIds available = state_->devices();
  lock.unlock();
  recipe.step = step;
  Order order = order_for(runtime_, std::move(recipe), call, context_, devices, available);
  order.program = handle_;
  return order;
}

cl_int Program::forward(cl_program target, Step step, const Call& call, Notice& notice) const {
  const auto driver_call = [&](BuildCallback callback, void* data) {
    if (callback == nullptr) data = call.user_data;
    return step == Step::build
               ? cl().clBuildProgram(target, call.device_count, call.devices, call.options, callback, data)
               : cl().clCompileProgram(target, call.device_count, call.devices, call.options, call.header_count,
                                       call.headers, call.header_names, callback, data);
  };
  return call_and_wait(cl(), call.callback != nullptr, driver_call, notice);
}

cl_int Program::take_step(Order order, const Call& call, std::string obstacle, Notice& notice) {
  if (obstacle.empty() && history_.ignores(order)) return notice.given = order.notify, CL_SUCCESS;
  const bool plain = obstacle.empty() && (history_.is_empty() || history_.allows_twin(order));
  std::optional<Built> built;
  if (plain && history_.is_empty()) {
    built = Build(runtime_, std::move(order)).run();
  } else if (!plain || !(built = step_on_twin(order))) {
    if (obstacle.empty() && order.recipe.language != Language::binary) obstacle = "it may depend on earlier builds";
    built = step_on_real_program(std::move(order), obstacle);
  }
  notice = std::move(built->notice);
  if (built->made) {
    adopt(*built, *state(), call);
  } else if (!built->refused) {
    if (!plain || (built->succeeded && !history_.is_empty())) history_.tangle();
    const State earlier = running_state();
    adopt(*built, state()->at_home(history_.relinked()), call);
    if (outlasts(*earlier, built->recipe->step)) {
      const std::lock_guard lock(mutex_);
      survivor_ = earlier;
    }
  }
  return built->code;
}

bool Program::outlasts(const ProgramState& earlier, Step step) const {
  const DriverRow& row = earlier.row();
  const bool kept = step == Step::build ? row.build_keeps_link && history_.relinked() : row.compile_keeps_executable;
  if (!kept || earlier.code() == real()) return false;
  const Strings names = kernel_names(cl(), earlier.code());
  return !names.empty() && OwnedKernel(cl(), cl().clCreateKernel(real(), names[0].c_str(), nullptr));
}

std::optional<Built> Program::step_on_twin(Order order) {
  order.program = nullptr;
  // Listing the kernels then takes the real program, and by that time the headers may have changed.
  const bool may_move_home = order.devices[0].driver->row->keeps_old_kernels;
  Build build(runtime_, std::move(order));
  if (!build.is_cached() || (may_move_home && build.reads_headers())) return std::nullopt;
  if (!build.load()) build.compile();
  // Only the real program can show what a failure leaves of earlier builds.
  return build.succeeded() ? std::optional(build.finish()) : std::nullopt;
}

Built Program::step_on_real_program(Order order, const std::string& obstacle) {
  if (order.program != nullptr) {  // else the source was rewritten, and the real program is never built
    history_.catch_up(runtime_, context_, handle_);
    order.program = real();
    order.in_place = true;
  }
  return Build(runtime_, std::move(order), obstacle).run();
}

void Program::adopt(Built& built, const ProgramState& before, const Call& call) {
  history_.add(built);
  replace_state(before.after(built, context_, call.asked_options()));
}

void Program::forget_steps() {
  const Turn turn(*this, state()->devices());
  if (turn.taken) (history_ = {}).tangle();
  replace_state(unbuilt(cl(), handle_));
}

bool Program::move_code_home() {
  if (!history_.catch_up(runtime_, context_, handle_)) return false;
  replace_state(state()->at_home(history_.relinked()));
  return true;
}

Program::State Program::replace_twin(const State& failed) {
  const Turn turn(*this, failed->devices());
  if (!turn.taken || state() != failed) return turn.taken ? state() : nullptr;
  for (const auto& slot : failed->slots()) {
    if (slot.record && !slot.record->key.empty()) runtime_.cache.reject(*slot.record, runtime_.application());
  }
  return move_code_home() ? state() : nullptr;
}

void Program::prepare_listing() {
  std::unique_lock lock(mutex_);
  if (!rebuilt_ || !state_->row().keeps_old_kernels || !state_->has_twin()) return;
  lock.unlock();
  if (const Turn turn(*this, state()->devices()); turn.taken) move_code_home();
}

void Program::leave_to_driver() {
  if (state()->slots().empty()) return;
  const Turn turn(*this, state()->devices());
  if (!turn.taken || history_.is_empty()) return;
  history_.tangle();
  std::unique_lock lock(mutex_);
  const bool unused = state_->loaded() && !code_used_;
  lock.unlock();
  if (unused) move_code_home();
}

void Program::replace_state(ProgramState next) {
  State state = std::make_shared<ProgramState>(std::move(next));
  OwnedProgram outdated;  // these and the old state are released after the lock
  State survivor;
  const std::lock_guard lock(mutex_);
  std::swap(state_, state);
  std::swap(really_compiled_, outdated);
  std::swap(survivor_, survivor);
  rebuilt_ = !std::exchange(fresh_, false);
  code_used_ = false;
}

cl_int Program::set_constant(cl_uint id, size_t size, const void* value) {
  // No constant can be unset, and the real program may yet have to catch up on a build without this one. So a spare
  // program checks the arguments, and the real one gets its constants with each step.
  OwnedProgram spare;
  if (std::unique_lock lock(mutex_); state_->has_twin() && origin_.language == Language::il) {
    const Recipe il{.language = Language::il, .sources = origin_.sources};
    lock.unlock();
    spare = create_program(cl(), context_, state()->devices(), il);
  }
  // Whether a linked program takes constants at all depends on what it was linked from.
  cl_program judge = spare ? spare.get() : origin_.language == Language::binary ? really_compiled() : nullptr;
  const cl_int code = cl().clSetProgramSpecializationConstant(judge != nullptr ? judge : handle_, id, size, value);
  if (code != CL_SUCCESS) return code;
  const std::lock_guard lock(mutex_);
  std::erase_if(origin_.constants, [&](const SpecializationConstant& constant) { return constant.id == id; });
  origin_.constants.insert(std::ranges::upper_bound(origin_.constants, id, {}, &SpecializationConstant::id),
                           {id, std::string(static_cast<const char*>(value), size)});
  return code;
}

Program::State Program::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

Program::State Program::running_state() const {
  const std::lock_guard lock(mutex_);
  return survivor_ ? survivor_ : state_;
}

cl_int Program::info(const Query& query) {
  if (query.name == CL_PROGRAM_NUM_KERNELS || query.name == CL_PROGRAM_KERNEL_NAMES) prepare_listing();
  if (query.name != CL_PROGRAM_REFERENCE_COUNT) return state()->program_info(query);
  std::unique_lock lock(mutex_);
  const size_t holds = twin_kernels_;
  const State held = holds > 0 ? state_of_kernels_.lock() : nullptr;
  lock.unlock();
  // Each kernel of the twin holds the application's program. It counts as the driver counts kernels: not at
  // all, once, or once for each device. Any more are the driver's own threads.
  const auto count = [&](cl_program program) { return ask(cl().clGetProgramInfo, query.name, program).as<cl_uint>(); };
  const size_t counted = held ? std::min<size_t>(count(held->code()) - 1, holds * held->slots().size()) : 0;
  return query.reply(Answer::of<cl_uint>(count(handle_) - holds + counted));
}

cl_int Program::build_info(cl_device_id device, const Query& query) const {
  std::unique_lock lock(mutex_);
  const State state = state_;
  const bool running = in_progress_ && std::ranges::count(*in_progress_, device) > 0;
  lock.unlock();
  if (running && query.name == CL_PROGRAM_BUILD_STATUS)
    return query.reply(Answer::of<cl_build_status>(CL_BUILD_IN_PROGRESS));
  return state->build_info(device, query);
}

Recipe Program::as_input(const DeviceIds& devices) const {
  const std::lock_guard lock(mutex_);
  const bool given_as_binary =
      fresh_ && origin_.language == Language::binary && origin_.sources.size() == state_->slots().size();
  Strings binaries;
  const Recipe* made = nullptr;
  for (cl_device_id device : devices) {
    const auto* slot = state_->slot_of(device);
    if (slot == nullptr || in_progress_) return {};
    if (given_as_binary) {
      binaries.push_back(origin_.sources[slot - state_->slots().data()]);
    } else if (!slot->recipe || slot->recipe->makes_executable() ||
               (made != nullptr && made->digest != slot->recipe->digest)) {
      return {};
    }
    made = slot->recipe.get();
  }
  return made != nullptr ? *made : loaded_input(std::move(binaries));
}

cl_program Program::really_compiled() {
  const State state = this->state();
  if (!state->loaded()) return state->code();
  {
    const std::lock_guard lock(mutex_);
    if (really_compiled_) return really_compiled_.get();
  }
  Order order;
  for (const auto& slot : state->slots()) {
    if (!slot.recipe) continue;
    if (!order.devices.empty() && slot.recipe->digest != order.recipe.digest) return nullptr;
    order.recipe = *slot.recipe;
    order.devices.push_back(runtime_.identities.identify(slot.device));
  }
  order.context = context_;
  order.named = ids_of(order.devices);
  bool exact = !order.devices.empty();
  Compiled compiled;
  try {
    if (exact) compiled = replay(runtime_, std::move(order), exact);
  } catch (const Error&) {
    return nullptr;
  }
  if (!compiled.succeeded || !exact) return nullptr;
  const std::lock_guard lock(mutex_);
  if (!really_compiled_) really_compiled_ = std::move(compiled.made);
  return really_compiled_.get();
}

Program::State Program::hidden_kernels() const {
  const std::lock_guard lock(mutex_);
  return twin_kernels_ > 0 ? state_of_kernels_.lock() : own_kernels_ > 0 ? loaded_link_.lock() : nullptr;
}

void Program::attach(const State& from) {
  if (from->has_twin()) cl().clRetainProgram(handle_);
  const std::lock_guard lock(mutex_);
  ++(from->has_twin() ? twin_kernels_ : own_kernels_);
  if (from->has_twin()) state_of_kernels_ = from;
  if (!from->has_twin() && from->loaded()) loaded_link_ = from;
  code_used_ = true;
}

void Program::detach(const ProgramState& from) {
  {
    const std::lock_guard lock(mutex_);
    --(from.has_twin() ? twin_kernels_ : own_kernels_);
  }
  if (from.has_twin()) cl().clReleaseProgram(handle_);
}

}  // namespace clkiln
