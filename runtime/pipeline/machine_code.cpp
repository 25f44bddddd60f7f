#include "runtime/pipeline/machine_code.h"

namespace clkiln {
namespace {

bool needs_machine_code(const BuildRequest& request) {
  return request.row().finisher->lack() == EntryFinisher::Lack::machine_code && request->recipe.makes_executable();
}

}  // namespace

std::string own_machine_code(const BuildRequest& request, std::string_view binary) {
  if (!needs_machine_code(request)) return {};
  return request.row().finisher->own_machine_code(binary, request->recipe, request.driver().variables_at_start);
}

std::string stored_machine_code(const KeyedRequest& keyed, size_t index) {
  return needs_machine_code(keyed.request) ? keyed.shelves[index]->find(machine_code_piece).value_or("") : "";
}

void seek_machine_code(Runtime& runtime, const KeyedRequest& keyed, size_t index, const Entry& entry, Event& event) {
  const BuildRequest& request = keyed.request;
  Shelf& shelf = *keyed.shelves[index];
  if (!needs_machine_code(request) || shelf.note_use(machine_code_piece)) return;
  if (std::string code = own_machine_code(request, entry.binary); !code.empty()) {
    shelf.add(machine_code_piece, std::move(code), 0s);
    return;
  }
  try {
    if (runtime.spool.resume(entry.key, request.driver())) return;
    runtime.spool.add(entry.key, MachineCodeTask{entry, request->recipe, event.application}, request.driver());
  } catch (const Error& error) {
    event.add_error(fmt::format("it gets no machine code: {}", error.what()));
  }
}

}  // namespace clkiln
