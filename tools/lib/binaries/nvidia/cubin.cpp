#include "tools/lib/binaries/nvidia/cubin.h"

#include <elf.h>

#include <map>

#include "runtime/support/byte_reader.h"
#include "runtime/support/elf_file.h"

namespace clkiln {
namespace {

// These two hold the index of a function's symbol, and a number.
constexpr uint8_t stack_size_attribute = 0x12;
constexpr uint8_t register_count_attribute = 0x2f;
/// It holds a kind and an address for each instruction that the compiler remarks on. Drivers before 575 may lack it.
constexpr uint8_t annotations_attribute = 0x55;
constexpr uint32_t spill_annotation = 1;

/// Those that have content, by their numbers.
std::multimap<uint8_t, std::string_view> cubin_attributes(const ElfSection* section) {
  constexpr uint8_t has_content = 4;
  std::multimap<uint8_t, std::string_view> attributes;
  for (ByteReader reader(section != nullptr ? std::string_view(section->bytes) : ""); !reader.done();) {
    const auto format = reader.take<uint8_t>();
    const auto number = reader.take<uint8_t>();
    if (const auto size = reader.take<uint16_t>(); format == has_content) attributes.emplace(number, reader.take(size));
  }
  return attributes;
}

/// Without the part that newer GPUs keep for themselves at its start.
uint64_t local_memory_of(const ElfFile& file, const std::string& kernel) {
  const uint64_t reserved = file.find(".nv.shared.reserved.0") != nullptr ? 1024 : 0;
  const ElfSection* section = file.find(".nv.shared." + kernel);
  return section != nullptr ? section->size - std::min(section->size, reserved) : 0;
}

KernelInfo cubin_kernel(const ElfFile& file, const std::string& name, const ElfSection& code) {
  KernelInfo kernel{name};
  kernel.isa = code.bytes;
  kernel.local_bytes = local_memory_of(file, name);
  for (const auto& [number, content] : cubin_attributes(file.find(".nv.info." + name))) {
    for (size_t at = 0; number == annotations_attribute && at < content.size(); at += 2 * sizeof(uint32_t)) {
      if (value_at<uint32_t>(content, at) != spill_annotation) break;  // other kinds have other sizes
      kernel.spill_instructions = kernel.spill_instructions.value_or(0) + 1;
    }
  }
  kernel.spills = kernel.spill_instructions.has_value();
  return kernel;
}

}  // namespace

std::optional<ProgramInfo> decode_cubin(std::string_view bytes) {
  constexpr unsigned char entry_flag = 0x10;
  const ElfFile file = is_elf(bytes) ? read_elf(bytes) : ElfFile();
  const ElfSection* symbols = file.find(".symtab");
  const ElfSection* names = file.find(".strtab");
  if (file.machine != EM_CUDA || symbols == nullptr || names == nullptr) return std::nullopt;
  std::map<std::pair<uint32_t, uint8_t>, uint64_t> numbers;
  for (const auto& [number, content] : cubin_attributes(file.find(".nv.info"))) {
    if (number == stack_size_attribute || number == register_count_attribute)
      numbers[{value_at<uint32_t>(content, 0), number}] = value_at<uint32_t>(content, sizeof(uint32_t));
  }
  ProgramInfo program{"an NVIDIA GPU"};
  for (size_t index = 0; index < symbols->bytes.size() / sizeof(Elf64_Sym); ++index) {
    const auto symbol = value_at<Elf64_Sym>(symbols->bytes, index * sizeof(Elf64_Sym));
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & entry_flag) == 0) continue;
    const std::string name(before_nul(slice(names->bytes, symbol.st_name, names->bytes.size() - symbol.st_name)));
    const ElfSection* code = file.find(".text." + name);
    if (code == nullptr || program.kernels.size() == file.sections.size()) fail("kernel {} has no code", name);
    KernelInfo& kernel = program.kernels.emplace_back(cubin_kernel(file, name, *code));
    kernel.registers = numbers[{index, register_count_attribute}];
    kernel.private_bytes = numbers[{index, stack_size_attribute}];
  }
  return program;
}

}  // namespace clkiln
