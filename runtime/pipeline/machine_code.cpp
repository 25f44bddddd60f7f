#include "runtime/pipeline/machine_code.h"

namespace clkiln {
namespace {

bool needs_machine_code(const BuildRequest& request) {
  return request.row().finisher->lack() == EntryFinisher::Lack::machine_code && request->recipe.makes_executable();
}

/// The jobs need a probe, which takes a hundred times as long as assembling a tiny program. So the task for a lone
/// one is held back until there is another.
std::vector<MachineCodeTask> tasks_worth_a_probe(Runtime& runtime, const Device& device, MachineCodeTask task) {
  constexpr size_t tiny_binary = 4 << 10;
  const bool is_first = !runtime.has_sought_machine_code.exchange(true);
  if (is_first && task.entry.binary.size() < tiny_binary && !runtime.back_ends.probes.known(device)) {
    runtime.held_task = std::make_shared<MachineCodeTask>(std::move(task));
    return {};
  }
  std::vector<MachineCodeTask> tasks{std::move(task)};
  if (const std::shared_ptr<MachineCodeTask> held = runtime.held_task.exchange(nullptr)) tasks.push_back(*held);
  return tasks;
}

}  // namespace

std::string stored_machine_code(const KeyedRequest& keyed, size_t index) {
  return needs_machine_code(keyed.request) ? keyed.shelves[index]->find(machine_code_piece).value_or("") : "";
}

void seek_machine_code(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry, Event& event) {
  const BuildRequest& request = keyed.request;
  const Device& device = request->devices[index];
  const Driver& driver = *device.driver;
  if (!needs_machine_code(request) || keyed.shelves[index]->note_use(machine_code_piece)) return;
  if (device.id == nullptr || !beyond_the_probe(request->recipe, driver).empty()) return;
  Probes& probes = runtime.back_ends.probes;
  if (!probes.known(device).value_or(ProbeResult()).objection.empty()) return;
  try {
    const MachineCodeTask own{entry, request->recipe, event.application, description_of(runtime.cl, device)};
    for (const MachineCodeTask& task : tasks_worth_a_probe(runtime, device, own)) {
      probes.request(device);
      if (!runtime.spool.resume(task.entry.key, driver)) runtime.spool.add(task.entry.key, task, driver);
    }
  } catch (const Error& error) {
    event.add_error(fmt::format("it gets no machine code: {}", error.what()));
  }
}

}  // namespace clkiln
