#include "runtime/program/program.h"

#include <algorithm>

#include "runtime/drivers/asking.h"
#include "runtime/pipeline/rewriting.h"
#include "runtime/pipeline/run.h"

namespace clkiln {
namespace {

ProgramState unbuilt(const Dispatch& cl, cl_program program) {
  return {cl, program, ask(cl.clGetProgramInfo, CL_PROGRAM_DEVICES, program).array<cl_device_id>()};
}

}  // namespace

/// Keeps other steps out while one runs, without holding the lock.
class Program::BuildGuard {
 public:
  /// `devices` must outlive it. Unless it `queues`, it is not taken while another step runs on one of them.
  BuildGuard(Program& program, const DeviceIds& devices, bool queues = false) : program_(program) {
    std::unique_lock lock(program.mutex_);
    const bool overlaps =
        program.in_progress_ != nullptr && std::ranges::find_first_of(devices, *program.in_progress_) != devices.end();
    if (overlaps && !queues && !program.runtime_.identities.row_of(devices.at(0)).rebuilds.queues_builds) return;
    program.idle_.wait(lock, [&] { return program.in_progress_ == nullptr; });
    program.in_progress_ = &devices;
    taken = true;
  }
  BuildGuard(const BuildGuard&) = delete;
  BuildGuard& operator=(const BuildGuard&) = delete;
  ~BuildGuard() {
    if (!taken) return;
    const std::lock_guard lock(program_.mutex_);
    program_.in_progress_ = nullptr;
    program_.idle_.notify_all();
  }

  bool taken = false;

 private:
  Program& program_;
};

Program::Program(Runtime& runtime, cl_program handle, cl_context context, Recipe origin)
    : runtime_(runtime),
      handle_(handle),
      context_(context),
      unbuilt_(std::make_shared<ProgramState>(unbuilt(runtime.cl, handle))),
      devices_(unbuilt_->devices()),
      origin_(std::move(origin)),
      state_(unbuilt_) {}

Program::Program(Runtime& runtime, cl_context context, BuildResult& linked, const ApiArguments& arguments)
    : Program(runtime, linked.made.get(), context, {.language = Language::binary}) {
  adopt_new_program(linked, arguments.asked_options());
  if (!history_.unseen.empty()) kernels_.hide_those_of_the_handle();
}

Ending Program::build(Step step, const ApiArguments& arguments) {
  try {
    CallbackState callback;
    const std::optional<DeviceIds> devices = devices_for(arguments, *state());
    const cl_int code =
        devices ? build_on(*devices, step, arguments, callback) : leave_refusal_to_driver(step, arguments, callback);
    return {code, callback.hand_over(arguments.callback, handle_, arguments.user_data, state()->row().costs)};
  } catch (const std::exception& trouble) {
    runtime_.note_trouble(trouble, step);
    return {.is_plain = true, .program = give_up()};
  }
}

bool Program::may_go_on_in_background() const {
  try {
    return runtime_.identities.row_of(devices_.at(0)).costs.compiles_on_own_threads;
  } catch (const std::exception&) {
    return false;  // the step meets the same trouble, and counts it
  }
}

cl_int Program::build_on(const DeviceIds& devices, Step step, const ApiArguments& arguments, CallbackState& callback) {
  const BuildGuard guard(*this, devices);
  if (!guard.taken) return CL_INVALID_OPERATION;
  if (step == Step::compile && runtime_.identities.row_of(devices.at(0)).rebuilds.compiles_only_if_held_once &&
      ask(cl().clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT, handle_).as<cl_uint>() > 1) {
    return CL_INVALID_OPERATION;
  }
  // Only the twin knows of its kernels, so it is the one to refuse.
  const State held = hidden_kernels();
  const bool kernels_forbid_it = held && !(step == Step::compile && held->row().rebuilds.compiles_despite_kernels);
  if (kernels_forbid_it && forward(held->holder(), step, arguments, callback) == CL_INVALID_OPERATION)
    return CL_INVALID_OPERATION;
  return take_step(rewritten(runtime_, request_for(step, arguments, devices)), callback);
}

cl_int Program::leave_refusal_to_driver(Step step, const ApiArguments& arguments, CallbackState& callback) {
  const State held = hidden_kernels();
  // The driver may read its settings before it refuses.
  if (!devices_.empty()) std::ignore = runtime_.identities.settings_still_count(devices_[0]);
  const cl_int code = forward(held ? held->holder() : handle_, step, arguments, callback);
  if (code == CL_SUCCESS && !state()->codes().empty()) forget_steps();
  return code;
}

cl_int Program::forward(cl_program target, Step step, const ApiArguments& arguments, CallbackState& callback) const {
  return callback.call_and_wait(arguments.callback != nullptr, [&](BuildCallback ours, void* data) {
    ApiArguments changed = arguments;
    if (ours != nullptr) {
      changed.callback = ours;
      changed.user_data = data;
    }
    return call_driver(cl(), target, step, changed);
  });
}

cl_program Program::give_up() {
  if (const State held = hidden_kernels()) return held->holder();
  const BuildGuard guard(*this, devices_, true);
  try {
    catch_up(runtime_, history_, context_, handle_, InexactSteps::leave_out);
  } catch (const std::exception& trouble) {
    runtime_.note_trouble(trouble);
  }
  history_ = ProgramHistory::unknown();
  replace_state(unbuilt_);
  const std::lock_guard lock(mutex_);
  set_constants(cl(), handle_, origin_);
  return handle_;
}

BuildRequest Program::request_for(Step step, const ApiArguments& arguments, const DeviceIds& devices) const {
  std::unique_lock lock(mutex_);
  Recipe recipe = origin_;
  const DeviceIds available = state_->devices();
  const bool has_kernels = kernels_.any();
  const bool handle_has_kernels = kernels_.any_of_the_handle();
  const char* unknown_function = unknown_function_;
  lock.unlock();
  recipe.step = step;
  BuildRequest::Fields fields = fields_for(runtime_, std::move(recipe), arguments, context_, devices, available);
  fields.program = handle_;
  auto& call = std::get<ApplicationStep>(fields.purpose);
  call.driver_only = handle_has_kernels;
  // A rebuild may take several calls of the driver's, and only the last one's code is the application's.
  if (history_.is_empty()) call.on_early_return = arguments.on_early_return;
  if (has_kernels) call.obstacle = "the program has live kernels";
  if (unknown_function != nullptr)
    call.obstacle = fmt::format("the program was given to {}, which clkiln does not know", unknown_function);
  return BuildRequest(std::move(fields));
}

cl_int Program::take_step(const BuildRequest& request, CallbackState& callback) {
  const Route route = route_of(history_, request, request.row());
  if (route == Route::ignored) {
    callback = CallbackState(request.call().has_callback);
    return CL_SUCCESS;
  }
  BuildResult result = step_by(route, request);
  callback = std::move(result.callback);
  if (result.made) {
    adopt_new_program(result, request->rewrites.asked_options);
  } else if (!result.refused) {
    if (route == Route::real_program || (route == Route::twin && result.succeeded)) history_.needs_real_program = true;
    adopt_real_program(result, request->rewrites.asked_options);
  }
  return result.code;
}

BuildResult Program::step_by(Route route, const BuildRequest& request) {
  if (route == Route::first) return run_or_forward(runtime_, request);
  std::optional<BuildResult> on_twin = route == Route::twin ? run_on_new_program(runtime_, request) : std::nullopt;
  // Only the real program can show what a failure leaves of earlier builds.
  return on_twin ? std::move(*on_twin) : step_on_real_program(request);
}

BuildResult Program::step_on_real_program(const BuildRequest& request) {
  const bool has_its_source = request->program != nullptr;  // else that was rewritten, and it is never built
  if (has_its_source) catch_up(runtime_, history_, context_, handle_, InexactSteps::take);
  BuildResult result = run_or_forward(runtime_, request.with([&](BuildRequest::Fields& fields) {
    auto& call = std::get<ApplicationStep>(fields.purpose);
    if (call.obstacle.empty() && fields.recipe.language != Language::binary)
      call.obstacle = "it may depend on earlier builds";
    call.in_place = has_its_source;
    if (has_its_source) fields.program = real();
  }));
  if (history_.with_other_code.empty()) return result;
  // Catching up may have failed in just the same way, so answers that have not changed are no sign of a refusal.
  if (result.code == CL_BUILD_PROGRAM_FAILURE || result.code == CL_COMPILE_PROGRAM_FAILURE) result.refused = false;
  return result;
}

void Program::adopt_new_program(BuildResult& result, const std::string& asked_options) {
  const auto recipe = std::make_shared<const Recipe>(result.recipe);
  history_.add(result, recipe);
  replace_state(state()->after(runtime_, {result, recipe, context_, asked_options}));
}

void Program::adopt_real_program(BuildResult& result, const std::string& asked_options) {
  const State before = state();
  const State running = running_state();
  const auto recipe = std::make_shared<const Recipe>(result.recipe);
  ProgramState next =
      before->caught_up(history_).after(runtime_, {result, recipe, context_, asked_options, history_.with_other_code});
  if (next.holder() != running->holder() && stays_in_use(*running, result)) next = next.running_code_of(running);
  history_.add(result, recipe);
  for (const Device& device : result.succeeded ? result.devices : Devices()) {
    if (!step_keeps(*before->code_of(device.id), *recipe, next.row().rebuilds))
      std::erase(history_.with_other_code, device.id);
  }
  replace_state(std::move(next));
}

/// The real program then has that code too, but not what its kernels have left in their variables.
bool Program::stays_in_use(const ProgramState& earlier, const BuildResult& later) const {
  const DriverRow& row = earlier.row();
  const RebuildRules& rules = row.rebuilds;
  const bool build_keeps_it = rules.build_keeps_link && history_.relinked;
  const bool compile_keeps_it =
      rules.compile_keeps_executable && (later.succeeded || !rules.failed_compile_stops_launches);
  const bool is_kept = later.recipe.step == Step::build ? build_keeps_it : compile_keeps_it;
  if (!is_kept || earlier.holder() == real()) return false;
  const Strings names = kernel_names(cl(), earlier.holder());
  if (names.empty()) return false;
  if (later.succeeded && !history_.with_other_code.empty()) return true;  // the real program may have other code
  if (row.hazards.objects_may_abort) return false;                        // the trial could end the process
  const OwnedKernel trial(cl(), cl().clCreateKernel(real(), names[0].c_str(), nullptr));
  return trial.get() != nullptr;
}

void Program::forget_steps() {
  const BuildGuard guard(*this, devices_);
  if (guard.taken) history_ = ProgramHistory::unknown();
  replace_state(unbuilt(cl(), handle_));
}

bool Program::move_code_to_real_program() {
  catch_up(runtime_, history_, context_, handle_, InexactSteps::take);
  if (!history_.with_other_code.empty()) return false;
  replace_state(state()->caught_up(history_));
  return true;
}

Program::State Program::replace_twin(const State& failed) {
  const BuildGuard guard(*this, devices_);
  if (!guard.taken) return nullptr;
  if (state() != failed) return state();
  for (const auto& code : failed->codes()) {
    if (!code.record || code.record->key.empty()) continue;
    const Entry& entry = *code.record;
    runtime_.cache.discard(entry.key);
    Event event{now(), runtime_.owner.application, entry.label, entry.device, entry.step, Outcome::background};
    event.add_error("the stored binary did not make a kernel, so its entry was dropped and the source was built");
    runtime_.note(event);
  }
  return move_code_to_real_program() ? state() : nullptr;
}

void Program::prepare_listing() {
  std::unique_lock lock(mutex_);
  if (changes_ < 2 || !state_->row().rebuilds.keeps_old_kernels || !state_->has_twin()) return;
  lock.unlock();
  if (const BuildGuard guard(*this, devices_); guard.taken) move_code_to_real_program();
}

void Program::leave_to_driver(const char* function, Given given) {
  std::unique_lock lock(mutex_);
  unknown_function_ = function;
  if (!state_->has_twin() && !state_->loaded()) return;
  lock.unlock();
  const BuildGuard guard(*this, devices_);
  if (!guard.taken) return;
  lock.lock();
  const bool unused = state_->loaded() && !code_used_;
  lock.unlock();
  // The function had better find no code in the real program than other code.
  if (given == Given::handle) catch_up(runtime_, history_, context_, handle_, InexactSteps::leave_out);
  if (unused) move_code_to_real_program();
}

void Program::replace_state(ProgramState next) { replace_state(std::make_shared<ProgramState>(std::move(next))); }

void Program::replace_state(State next) {
  const std::lock_guard lock(mutex_);
  std::swap(state_, next);  // the old one is released after the lock
  ++changes_;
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
  const State present = state();
  cl_program judge = origin_.language == Language::binary ? present->really_compiled() : spare.get();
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
  return state_->earlier_executable() ? state_->earlier_executable() : state_;
}

cl_int Program::info(const Query& query) {
  if (query.name == CL_PROGRAM_NUM_KERNELS || query.name == CL_PROGRAM_KERNEL_NAMES) prepare_listing();
  if (query.name != CL_PROGRAM_REFERENCE_COUNT) {
    const State now = state();
    const cl_int code = now->program_info(query);
    if (code == CL_SUCCESS && query.name == CL_PROGRAM_BINARIES && query.value != nullptr)
      now->remember_origins(runtime_, query);
    return code;
  }
  std::unique_lock lock(mutex_);
  const size_t holds = kernels_.count_of_twins();
  const State held = holds > 0 ? kernels_.hidden_from_real_program() : nullptr;
  lock.unlock();
  // Each kernel of the twin holds the application's program. It counts as the driver counts kernels: not at
  // all, once, or once for each device. Any more are the driver's own threads.
  const auto count = [&](cl_program program) { return ask(cl().clGetProgramInfo, query.name, program).as<cl_uint>(); };
  const size_t counted = held ? std::min<size_t>(count(held->holder()) - 1, holds * held->codes().size()) : 0;
  return query.reply(Answer::of<cl_uint>(count(handle_) - holds + counted));
}

cl_int Program::build_info(cl_device_id device, const Query& query) const {
  std::unique_lock lock(mutex_);
  const State state = state_;
  const bool running = in_progress_ != nullptr && std::ranges::count(*in_progress_, device) > 0;
  lock.unlock();
  if (running && query.name == CL_PROGRAM_BUILD_STATUS)
    return query.reply(Answer::of<cl_build_status>(CL_BUILD_IN_PROGRESS));
  return state->build_info(device, query);
}

Recipe Program::as_input(const DeviceIds& devices) const {
  const std::lock_guard lock(mutex_);
  const bool given_as_binary =
      changes_ == 0 && origin_.language == Language::binary && origin_.sources.size() == state_->codes().size();
  Strings binaries;
  const Recipe* made = nullptr;
  for (cl_device_id device : devices) {
    const auto* code = state_->code_of(device);
    if (code == nullptr || in_progress_ != nullptr || unknown_function_ != nullptr) return {};
    if (given_as_binary) {
      binaries.push_back(origin_.sources[code - state_->codes().data()]);
    } else if (!code->recipe || code->recipe->makes_executable() ||
               (made != nullptr && made->digest != code->recipe->digest)) {
      return {};
    }
    made = code->recipe.get();
  }
  return made != nullptr ? *made : loaded_input(std::move(binaries));
}

Program::State Program::hidden_kernels() const {
  const std::lock_guard lock(mutex_);
  return kernels_.hidden_from_real_program();
}

void Program::attach(const State& from) {
  {
    const std::lock_guard lock(mutex_);
    kernels_.add(from);
    code_used_ = true;
  }
  if (from->has_twin()) cl().clRetainProgram(handle_);
}

void Program::detach(const State& from) {
  {
    const std::lock_guard lock(mutex_);
    kernels_.remove(from);
  }
  if (from->has_twin()) cl().clReleaseProgram(handle_);
}

}  // namespace clkiln
