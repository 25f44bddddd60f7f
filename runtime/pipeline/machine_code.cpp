#include "runtime/pipeline/machine_code.h"

namespace clkiln {
namespace {

bool needs_machine_code(const BuildRequest& request) {
  return request.row().finisher->lack() == EntryFinisher::Lack::machine_code && request->recipe.makes_executable();
}

/// Nothing if the shelf has the code, or if we cannot make the driver's.
std::optional<MachineCodeTask> task_for(const Runtime& runtime, const KeyedRequest& keyed, size_t index,
                                        const Entry& entry, const Event& event) {
  const Recipe& recipe = keyed.request->recipe;
  const Device& device = keyed.request->devices[index];
  if (keyed.shelves[index]->note_use(machine_code_piece) || device.id == nullptr) return std::nullopt;
  if (!beyond_the_probe(recipe, *device.driver).empty()) return std::nullopt;
  return MachineCodeTask{entry, recipe, event.application, description_of(runtime.cl, device)};
}

/// The job needs a probe, which takes a hundred times as long as assembling a tiny program.
bool is_worth_a_probe_alone(const MachineCodeTask& task) {
  constexpr size_t tiny_binary = 4 << 10;
  return task.entry.binary.size() >= tiny_binary;
}

void spool_task(Runtime& runtime, const MachineCodeTask& task, const Device& device) {
  Probes& probes = runtime.back_ends.probes;
  if (!probes.known(device).value_or(ProbeResult()).objection.empty()) return;
  probes.request(device);
  if (!runtime.spool.resume(task.entry.key, *device.driver)) runtime.spool.add(task.entry.key, task, *device.driver);
}

}  // namespace

std::string stored_machine_code(const KeyedRequest& keyed, size_t index) {
  return needs_machine_code(keyed.request) ? keyed.shelves[index]->find(machine_code_piece).value_or("") : "";
}

void start_probe_early(Runtime& runtime, const KeyedRequest& keyed, Event& event) {
  constexpr size_t tiny_source = 1 << 10;
  const BuildRequest& request = keyed.request;
  if (!keyed.inputs || !keyed.stores || request.row().finisher->lack() != EntryFinisher::Lack::machine_code) return;
  if (request->recipe.files.empty() && request->recipe.text().size() < tiny_source) return;
  try {
    runtime.back_ends.probes.request(request->devices[0]);
  } catch (const Error& error) {
    event.add_error(fmt::format("no probe starts: {}", error.what()));
  }
}

void seek_machine_code(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry, Event& event) {
  if (!needs_machine_code(keyed.request)) return;
  const Device& device = keyed.request->devices[index];
  const bool is_first = !runtime.has_sought_machine_code.exchange(true);
  try {
    if (const auto held = runtime.held_task.exchange(nullptr)) spool_task(runtime, *held, device);
    std::optional<MachineCodeTask> task = task_for(runtime, keyed, index, entry, event);
    if (!task) return;
    if (is_first && !is_worth_a_probe_alone(*task) && !runtime.back_ends.probes.known(device))
      runtime.held_task = std::make_shared<MachineCodeTask>(std::move(*task));
    else
      spool_task(runtime, *task, device);
  } catch (const Error& error) {
    event.add_error(fmt::format("it gets no machine code: {}", error.what()));
  }
}

}  // namespace clkiln
