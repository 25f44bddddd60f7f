// The jobs that complete or improve an application's entry.

#include "runtime/drivers/asking.h"
#include "runtime/pipeline/replay.h"
#include "runtime/pipeline/run.h"
#include "runtime/pipeline/twin.h"
#include "runtime/pipeline/using.h"
#include "runtime/support/envelope.h"
#include "tools/worker/tasks/tasks.h"

namespace clkiln {
namespace {

/// An earlier release identified devices in another way.
std::optional<Device> device_of_task(const StoreTask& task, Workbench& bench) {
  const KeyInputs& key_inputs = task.stored.key_inputs;
  if (follows_todays_rules(key_inputs)) return bench.device_with(key_inputs.value_of(Fact::About::device));
  const auto named = std::ranges::find(bench.devices(), task.device_name, &Device::name);
  if (named == bench.devices().end()) fail("there is no device {} here", task.device_name);
  return *named;
}

/// All who use an entry load its machine code.
void add_to_all_uses(Runtime& runtime, const Entry& entry, const std::string& code, Event& event) {
  const CacheFolder& cache = runtime.cache.folder();
  const Piece piece{entry.family, machine_code_piece, code};
  write_piece(cache, piece);
  for (const std::string& name : names_of_uses(cache, entry.key)) {
    const std::optional<Use> use = read_use(cache, name);
    const File file = File::open(cache.path(Part::uses, name), Access::append);
    if (!use || !file) continue;
    cache.append(file, seal(UsedPiece::of(piece)));
    if (use->owner.application == event.application) upload(runtime, use, {}, event);
  }
}

/// A hit answers work-group queries from the record, so the code must be able to do what that promises.
void check_against_record(const Dispatch& cl, const Device& device, cl_context context, const std::string& code,
                          const MachineCodeTask& task) {
  const OwnedProgram program =
      load_twin(cl, *device.driver->row, context,
                {{device.id, std::make_shared<Entry>(Entry{.binary = code}), task.recipe.options_pointer(), true}});
  if (!program) fail("the driver refuses the machine code");
  const ProgramAnswers loaded = record_answers(cl, program.get(), device.id, true);
  const auto largest_group = [](const KernelAnswers& kernel) {
    return answer_to(kernel.work_group, CL_KERNEL_WORK_GROUP_SIZE).as<size_t>();
  };
  for (const KernelAnswers& kernel : task.entry.answers.kernels) {
    const KernelAnswers* twin = loaded.kernel(kernel.name);
    if (twin == nullptr || twin->arguments.size() != kernel.arguments.size() ||
        largest_group(*twin) != largest_group(kernel))
      fail("kernel {} comes out differently", kernel.name);
  }
}

}  // namespace

JobReport carry_out(const StoreTask& task, const Assignment& assignment) {
  Workbench& bench = assignment.bench;
  const std::optional<Device> device = device_of_task(task, bench);
  if (!device) return {JobReport::Result::left};
  Runtime& runtime = bench.plain_runtime();
  const RecipeAsBuilt as_built(runtime.cache.folder(), task.stored.recipe, *device->driver, true);
  build_recorded(runtime, {.recipe = as_built.recipe(),
                           .context = bench.context_on(*device),
                           .devices = {*device},
                           .purpose = RecordedStep{task.stored.owner, task.stored.sharing}});
  assignment.event.stopwatch = {};  // the build has an event of its own
  return {};
}

JobReport carry_out(const MachineCodeTask& task, const Assignment& assignment) {
  Workbench& bench = assignment.bench;
  const std::optional<Device> device = bench.device_with(task.entry.key_inputs.value_of(Fact::About::device));
  if (!device) return {JobReport::Result::left};
  if (assignment.would_crowd(*device)) return {JobReport::Result::later};
  add_machine_code(
      bench.plain_runtime(), task, *device, [&] { return bench.context_on(*device); }, assignment.event);
  return {};
}

void add_machine_code(Runtime& runtime, const MachineCodeTask& task, const Device& device,
                      const std::function<cl_context()>& context, Event& event) {
  if (!device_of(task.entry.key_inputs, {device})) return;  // the driver has been updated since the build
  std::string code;
  try {
    code = device.driver->row->finisher->machine_code(runtime.cl, device.id, task.entry.binary, task.recipe);
    check_against_record(runtime.cl, device, context(), code, task);
  } catch (const NotNow& reason) {
    event.add_reason(fmt::format("it gets no machine code for now: {}", reason.what()));
    return;
  } catch (const Error& reason) {
    event.add_reason(fmt::format("it gets no machine code: {}", reason.what()));
    code.clear();
  }
  add_to_all_uses(runtime, task.entry, code, event);
}

}  // namespace clkiln
