// NVIDIA's driver assembles its binary each time that it loads it. So the machine code is a piece.
#include "runtime/drivers/late_code/list.h"

namespace clkiln {
namespace {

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

class MachineCode : public LateCode {
 public:
  explicit MachineCode(Runtime& runtime) : runtime_(runtime) {}

  /// The probe then runs beside the compile.
  void before_compile(const KeyedRequest& keyed, Event& event) override {
    constexpr size_t tiny_source = 1 << 10;
    const Recipe& recipe = keyed.request->recipe;
    if (!keyed.inputs || !keyed.stores || (recipe.files.empty() && recipe.text().size() < tiny_source)) return;
    try {
      runtime_.back_ends.probes.request(keyed.request->devices[0]);
    } catch (const Error& error) {
      event.add_error(fmt::format("no probe starts: {}", error.what()));
    }
  }

  void take_out(const KeyedRequest& keyed, size_t index, Entry& entry) override {
    Shelf& shelf = *keyed.shelves[index];
    shelf.open(entry);
    std::string code = std::exchange(entry.machine_code, {});
    if (!code.empty() && !shelf.note_use(machine_code_piece)) shelf.add(machine_code_piece, std::move(code), 0s);
  }

  void put_in(const KeyedRequest& keyed, size_t index, Entry& entry) override {
    if (keyed.request->recipe.makes_executable())
      entry.machine_code = keyed.shelves[index]->find(machine_code_piece).value_or("");
  }

  std::shared_ptr<LazyBinary> follow(const KeyedRequest& keyed, size_t index, const Record& entry, bool is_hit,
                                     Event& event) override {
    try {
      const bool is_stored = is_hit || exists(runtime_.cache.folder().path(Part::entries, entry->key));
      if (is_stored && keyed.request->recipe.makes_executable()) seek(keyed, index, *entry, event);
    } catch (const Error& error) {
      event.add_error(fmt::format("it gets no machine code: {}", error.what()));
    }
    return nullptr;
  }

 private:
  /// Leaves a job for the machine code, if that is missing.
  void seek(const KeyedRequest& keyed, size_t index, const Entry& entry, const Event& event) {
    const Device& device = keyed.request->devices[index];
    DriverMemory& memory = *runtime_.driver_memory;
    const bool is_first = !memory.has_sought_machine_code.exchange(true);
    if (const auto held = memory.held_task.exchange(nullptr)) spool_task(runtime_, *held, device);
    std::optional<MachineCodeTask> task = task_for(runtime_, keyed, index, entry, event);
    if (!task) return;
    if (is_first && !is_worth_a_probe_alone(*task) && !runtime_.back_ends.probes.known(device))
      memory.held_task = std::make_shared<MachineCodeTask>(std::move(*task));
    else
      spool_task(runtime_, *task, device);
  }

  Runtime& runtime_;
};

}  // namespace

std::shared_ptr<LateCode> late_code_of_nvidia(Runtime& runtime) { return std::make_shared<MachineCode>(runtime); }

}  // namespace clkiln
