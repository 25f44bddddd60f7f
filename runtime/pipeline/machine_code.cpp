#include "runtime/pipeline/machine_code.h"

namespace clkiln {
namespace {

bool lacks_machine_code(const BuildRequest& request, const Entry& entry) {
  return request.row().finisher->lack() == EntryFinisher::Lack::machine_code && request->recipe.makes_executable() &&
         !entry.machine_code_is_settled;
}

}  // namespace

void take_own_machine_code(const BuildRequest& request, Entry& entry) {
  if (!lacks_machine_code(request, entry)) return;
  entry.machine_code =
      request.row().finisher->own_machine_code(entry.binary, request->recipe, request.driver().variables_at_start);
  entry.machine_code_is_settled = !entry.machine_code.empty();
}

void spool_machine_code(Runtime& runtime, const BuildRequest& request, const Entry& entry, Event& event) {
  if (!lacks_machine_code(request, entry)) return;
  try {
    if (runtime.spool.resume(entry.key, request.driver())) return;
    runtime.spool.add(entry.key, MachineCodeTask{entry, request->recipe}, request.driver());
  } catch (const Error& error) {
    event.add_error(fmt::format("it gets no machine code: {}", error.what()));
  }
}

void seek_machine_code(Runtime& runtime, const BuildRequest& request, const Entry& entry, Event& event) {
  if (!lacks_machine_code(request, entry)) return;
  Entry better = entry;
  take_own_machine_code(request, better);
  if (better.machine_code_is_settled)
    runtime.store(better, {}, event);
  else
    spool_machine_code(runtime, request, entry, event);
}

}  // namespace clkiln
