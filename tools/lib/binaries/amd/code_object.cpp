#include "tools/lib/binaries/amd/code_object.h"

#include <elf.h>
#define MSGPACK_NO_BOOST
#include <msgpack/adaptor/bool.hpp>
#include <msgpack/adaptor/int.hpp>
#include <msgpack/adaptor/map.hpp>
#include <msgpack/adaptor/string.hpp>
#include <msgpack/adaptor/vector.hpp>
#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>

#include "runtime/model/options.h"
#include "runtime/support/elf_file.h"

namespace clkiln::amd {
namespace {

struct Fields {
  explicit Fields(const msgpack::object& object) { object.convert(all); }

  template <typename T>
  T get(const std::string& name) const {
    const auto found = all.find(name);
    return found == all.end() ? T() : found->second.as<T>();
  }
  std::string text(const std::string& name) const { return get<std::string>(name); }
  uint64_t number(const std::string& name) const { return get<uint64_t>(name); }
  std::vector<msgpack::object> list(const std::string& name) const { return get<std::vector<msgpack::object>>(name); }

  std::map<std::string, msgpack::object> all;
};

void add_described_argument(KernelInfo& kernel, const Fields& argument) {
  const std::string kind = argument.text(".value_kind");
  if (kind.starts_with("hidden_")) return;
  std::string qualifiers;
  for (const std::string name : {"const", "restrict", "volatile", "pipe"})
    qualifiers = joined_options(qualifiers, argument.get<bool>(".is_" + name) ? name : "");
  const std::string space = matches_any({"image", "pipe"}, kind) ? "global" : argument.text(".address_space");
  kernel.add_argument(argument.text(".name"), argument.text(".type_name"), space.empty() ? "private" : space,
                      argument.text(".access"), qualifiers);
}

KernelInfo described_kernel(const Fields& fields) {
  KernelInfo kernel{fields.text(".name")};
  if (contains(kernel.name, "_block_invoke")) kernel.origin = KernelInfo::Origin::block;
  kernel.required_work_group_size = fields.get<KernelInfo::Triple>(".reqd_workgroup_size");
  kernel.work_group_size_hint = fields.get<KernelInfo::Triple>(".workgroup_size_hint");
  kernel.vector_type_hint = fields.text(".vec_type_hint");
  kernel.simd_width = fields.number(".wavefront_size");
  kernel.registers = fields.number(".vgpr_count");
  kernel.scalar_registers = fields.number(".sgpr_count");
  kernel.spilled_registers = fields.number(".vgpr_spill_count") + fields.number(".sgpr_spill_count");
  kernel.spills = kernel.spilled_registers > 0U;
  kernel.private_bytes = fields.number(".private_segment_fixed_size");
  kernel.local_bytes = fields.number(".group_segment_fixed_size");
  for (const msgpack::object& argument : fields.list(".args")) add_described_argument(kernel, Fields(argument));
  return kernel;
}

ProgramInfo described_program(const std::string& note) {
  const size_t most = note.size();
  const auto metadata = msgpack::unpack(note.data(), most, nullptr, nullptr, {most, most, most, most, most, 16});
  const Fields fields(*metadata);
  ProgramInfo program{replace_all(fields.text("amdhsa.target"), "amdgcn-amd-amdhsa--", "")};
  for (const msgpack::object& kernel : fields.list("amdhsa.kernels"))
    program.kernels.push_back(described_kernel(Fields(kernel)));
  return program;
}

}  // namespace

std::optional<ProgramInfo> decode_code_object(std::string_view bytes) {
  constexpr uint32_t metadata_note = 32;
  const ElfFile file = is_elf(bytes) ? read_elf(bytes) : ElfFile();
  const ElfSection* notes = file.find(SHT_NOTE);
  if (file.machine != EM_AMDGPU || notes == nullptr) return std::nullopt;
  for (const ElfNote& note : read_notes(notes->bytes)) {
    try {
      if (note.owner == "AMDGPU" && note.type == metadata_note) return described_program(note.bytes);
    } catch (const std::exception&) {
      fail("the description of its kernels is damaged");
    }
  }
  return std::nullopt;
}

}  // namespace clkiln::amd
