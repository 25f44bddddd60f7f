#include "tools/lib/binaries/reading.h"

#include <algorithm>
#include "runtime/drivers/driver_list.h"
#include "runtime/model/intermediate.h"
#include "runtime/support/elf_file.h"

namespace clkiln {
namespace {

/// Null unless its format is a known one other than ELF.
const DriverRow* row_recognising(std::string_view bytes) {
  for (const DriverRow* row : driver_rows()) {
    if (row->binaries->recognises(bytes)) return row;
  }
  return nullptr;
}

BinaryParts parts_of_elf(std::string_view bytes) {
  BinaryParts parts;
  for (ElfSection& section : read_elf(bytes).sections) {
    const bool describes = matches_any(
        {".note*", ".comment", ".debug*", ".rel*", "*symtab", "*strtab", "*Options", "*options", ".dyn*", "*hash"},
        section.name);
    if (!describes && !section.bytes.empty()) parts.emplace_back(section.name, std::move(section.bytes));
  }
  return parts;
}

void add_parts(std::string_view bytes, const std::string& name, std::map<std::string, std::string>& parts, int depth) {
  constexpr int deepest_nesting = 4;
  std::optional<BinaryParts> inside;
  if (const DriverRow* row = row_recognising(bytes); depth < deepest_nesting && (is_elf(bytes) || row != nullptr))
    inside = is_elf(bytes) ? parts_of_elf(bytes) : reader_for(*row).parts(bytes);
  if (!inside) {
    parts[name] = bytes;
    return;
  }
  for (const auto& [inner, content] : *inside) add_parts(content, name + " " + inner, parts, depth + 1);
}

}  // namespace

bool is_driver_binary(std::string_view bytes) {
  return is_elf(bytes) || is_bitcode(bytes) || row_recognising(bytes) != nullptr || !members_of(bytes).empty();
}

std::optional<ProgramInfo> decode_binary(std::string_view bytes) {
  for (const DriverRow* row : driver_rows()) {
    if (auto program = reader_for(*row).decode(bytes)) return program;
  }
  return std::nullopt;
}

BinaryParts members_of(std::string_view bytes) {
  for (const DriverRow* row : driver_rows()) {
    if (auto members = reader_for(*row).members(bytes); !members.empty()) return members;
  }
  return {};
}

KernelInfos kernels_of(std::string_view binary, const ProgramAnswers& answers, std::string_view machine_code) {
  KernelInfos kernels;
  if (auto program = decode_binary(binary)) {
    kernels = std::move(program->kernels);
  } else {
    std::ranges::transform(answers.kernels, std::back_inserter(kernels), kernel_info_from);
  }
  const KernelInfos in_machine_code = decode_binary(machine_code).value_or(ProgramInfo()).kernels;
  if (kernels.empty()) kernels = in_machine_code;
  for (const KernelInfo& compiled : in_machine_code) {
    const auto kernel = std::ranges::find(kernels, compiled.name, &KernelInfo::name);
    if (kernel == kernels.end()) continue;
    kernel->registers = compiled.registers;
    kernel->spills = compiled.spills;
    kernel->spill_instructions = compiled.spill_instructions;
    kernel->isa = compiled.isa;
    if (!kernel->local_bytes) kernel->local_bytes = compiled.local_bytes;
  }
  for (KernelInfo& kernel : kernels) {
    // Where the binary shows only scratch memory, the log of its build tells.
    if (!kernel.spills.has_value() && kernel.scratch_bytes && !answers.build.empty()) kernel.spills = false;
  }
  for (const std::string& line : split(answers.log(), "\n")) {
    for (KernelInfo& kernel : kernels) {
      if (contains(line, " spilled ") && contains(line, "kernel " + kernel.name + " ")) kernel.spills = true;
    }
  }
  return kernels;
}

Codes code_in(std::string_view binary) {
  for (const DriverRow* row : driver_rows()) {
    if (Codes codes = reader_for(*row).code(binary); !codes.empty()) return codes;
  }
  std::string spirv = spirv_in(binary);
  return spirv.empty() ? Codes() : Codes{{Code::Form::spirv, std::move(spirv)}};
}

std::string spirv_in(std::string_view binary) {
  if (is_spirv(binary)) return std::string(binary);
  for (const DriverRow* row : driver_rows()) {
    if (std::string code = reader_for(*row).spirv(binary); is_spirv(code)) return code;
  }
  return {};
}

std::map<std::string, DebugData> debug_data_of(std::string_view binary) {
  for (const DriverRow* row : driver_rows()) {
    if (reader_for(*row).holds_debug_data() && is_binary_of(*row, binary)) return reader_for(*row).debug_data(binary);
  }
  return {};
}

bool is_binary_of(const DriverRow& row, std::string_view bytes) {
  const BinaryReader& reader = reader_for(row);
  return row.binaries->recognises(bytes) || !reader.code(bytes).empty() || !reader.spirv(bytes).empty();
}

std::map<std::string, std::string> comparable_parts(std::string_view binary) {
  std::map<std::string, std::string> parts;
  add_parts(binary, "binary", parts, 0);
  return parts;
}

}  // namespace clkiln
