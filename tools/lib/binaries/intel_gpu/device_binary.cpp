#include "tools/lib/binaries/intel_gpu/device_binary.h"

#include <algorithm>
#include "runtime/model/options.h"
#include "runtime/support/byte_reader.h"
#include "tools/lib/binaries/intel_gpu/targets.h"

namespace clkiln::intel {
namespace {

/// IGC names a block after the kernel that enqueues it, and its arguments after what it captures.
void mark_enqueued_blocks(KernelInfos& kernels) {
  for (KernelInfo& kernel : kernels) {
    const size_t at = kernel.name.rfind("_dispatch_");
    const auto is_captured = [](const ArgumentInfo& argument) {
      return argument.name.starts_with("capture") || argument.address_space == "local";
    };
    if (at != std::string::npos && std::ranges::count(kernels, kernel.name.substr(0, at), &KernelInfo::name) > 0 &&
        std::ranges::all_of(kernel.arguments, is_captured))
      kernel.origin = KernelInfo::Origin::block;
  }
}

}  // namespace

ElfSection intermediate_section(std::string code) {
  const bool spirv = is_spirv(code);
  return {spirv ? "SPIRV Object" : "Intel(R) OpenCL LLVM Object", spirv ? spirv_section : bitcode_section,
          std::move(code)};
}

std::string device_binary_in(std::string_view binary) {
  if (!is_elf(binary)) return std::string(is_patch_tokens(binary) ? binary : "");
  const ElfFile file = read_elf(binary);
  if (const ElfSection* code = file.find(device_binary_section)) return code->bytes;
  return std::string(file.find(".ze_info") != nullptr ? binary : "");
}

std::string target_of(std::string_view device_binary) {
  if (is_patch_tokens(device_binary))
    return join(products_with_core(value_at<ProgramHeader>(device_binary, 0).core), " or ");
  enum NoteType : uint32_t { product = 1, ip_version = 6 };
  const ElfFile file = read_elf(device_binary);
  const ElfSection* section = file.find(".note.intelgt.compat");
  std::map<uint32_t, uint32_t> numbers;
  for (const ElfNote& note : section != nullptr ? read_notes(section->bytes) : std::vector<ElfNote>())
    numbers[note.type] = note.bytes.size() == sizeof(uint32_t) ? value_at<uint32_t>(note.bytes, 0) : 0;
  return joined_options(product_name(numbers[product]),
                        numbers[ip_version] != 0 ? ip_version_text(numbers[ip_version]) : "");
}

KernelInfos decode_kernels(std::string_view binary) {
  const std::string code = device_binary_in(binary);
  if (code.empty()) fail("it holds no code for an Intel GPU");
  KernelInfos kernels = is_elf(code) ? decode_zebin(code) : decode_patch_tokens(code);
  mark_enqueued_blocks(kernels);
  return kernels;
}

KernelInfo kernel_named(std::string name) {
  KernelInfo kernel{std::move(name)};
  if (kernel.name == "Intel_Symbol_Table_Void_Program") kernel.origin = KernelInfo::Origin::helper;
  if (kernel.name.starts_with("__") && contains(kernel.name, "_block_invoke"))
    kernel.origin = KernelInfo::Origin::block;
  return kernel;
}

std::map<std::string, DebugData> debug_data_in(std::string_view binary) {
  std::map<std::string, DebugData> kernels;
  const ElfFile file = is_elf(binary) ? read_elf(binary) : ElfFile();
  const ElfSection* section = file.find(debug_section);
  // A zebin is itself the ELF file with DWARF, for all its kernels.
  for (const KernelInfo& kernel : file.find(".debug_info") != nullptr ? decode_zebin(binary) : KernelInfos())
    kernels[kernel.name].dwarf_elf = binary;
  if (section == nullptr) return kernels;
  ByteReader reader(section->bytes);
  for (uint32_t left = reader.take<std::array<uint32_t, 7>>().back(); left > 0; --left) {
    const auto [name_size, elf_size, other_size] = reader.take<std::array<uint32_t, 3>>();
    const std::string name = reader.take_text((uint64_t{name_size} + 3) / 4 * 4);
    kernels[name].dwarf_elf = reader.take(elf_size);
    kernels[name].gen_data = reader.take(other_size);
  }
  return kernels;
}

}  // namespace clkiln::intel
