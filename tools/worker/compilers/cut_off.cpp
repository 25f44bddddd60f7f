#include "tools/worker/compilers/cut_off.h"

#include "runtime/cache/store/aliases.h"
#include "runtime/pipeline/shelf.h"
#include "runtime/support/hash.h"

namespace clkiln {

std::optional<Entry> entry_with_same_input(const CompileRequest& request, std::string_view input, CompileReply& reply) {
  if (request.back_end_inputs.empty()) return std::nullopt;
  reply.back_end_key = digest(request.back_end_inputs + digest(pack(request.target)) + digest(input));
  std::optional<Entry> earlier = first_entry_by_alias(request.caches, reply.back_end_key);
  if (!earlier) return std::nullopt;
  Shelf shelf({request.caches});
  shelf.open(*earlier);
  shelf.take_from(std::make_shared<const Entry>(*earlier));
  earlier->machine_code = shelf.find(machine_code_piece).value_or("");
  return earlier;
}

}  // namespace clkiln
