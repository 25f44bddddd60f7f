#include "runtime/drivers/binaries.h"

#include <algorithm>
#include <set>

#include "runtime/drivers/driver_list.h"
#include "runtime/model/intermediate.h"
#include "runtime/support/elf_file.h"

namespace clkiln {
namespace {

const BinaryFormat& format_of(std::string_view bytes) {
  for (const DriverRow* row : driver_rows()) {
    if (row->binaries->recognises(bytes)) return *row->binaries;
  }
  return plain_binaries;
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
  if (depth < deepest_nesting) inside = is_elf(bytes) ? parts_of_elf(bytes) : format_of(bytes).parts(bytes);
  if (!inside) {
    parts[name] = bytes;
    return;
  }
  for (const auto& [inner, content] : *inside) add_parts(content, name + " " + inner, parts, depth + 1);
}

}  // namespace

bool is_driver_binary(std::string_view bytes) {
  return is_elf(bytes) || is_bitcode(bytes) || format_of(bytes).recognises(bytes) || !members_of(bytes).empty();
}

std::optional<ProgramInfo> decode_binary(std::string_view bytes) {
  for (const DriverRow* row : driver_rows()) {
    if (auto program = row->binaries->decode(bytes)) return program;
  }
  return std::nullopt;
}

BinaryParts members_of(std::string_view bytes) {
  for (const DriverRow* row : driver_rows()) {
    if (auto members = row->binaries->members(bytes); !members.empty()) return members;
  }
  return {};
}

std::optional<std::string> options_in(std::string_view binary) {
  for (const DriverRow* row : driver_rows()) {
    if (auto options = row->binaries->options(binary)) return options;
  }
  return std::nullopt;
}

void check_binary(std::string_view binary) { format_of(binary).check(binary); }

void check_driver_file(std::string_view name, std::string_view bytes) {
  std::set<const BinaryFormat*> formats;  // the rows for two versions of a driver share theirs
  for (const DriverRow* row : driver_rows()) formats.insert(row->binaries);
  try {
    for (const BinaryFormat* format : formats) format->check_file(name, bytes);
  } catch (const Error& error) {
    fail("the driver's file {} is damaged: {}", printable(name), error.what());
  }
}

bool is_whole_file(std::string_view name, std::string_view bytes) {
  try {
    check_driver_file(name, bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool is_lean(std::string_view binary) { return format_of(binary).is_lean(binary); }

std::string with_pieces(std::string_view binary, const DriverFiles& pieces) {
  return format_of(binary).with_pieces(binary, pieces);
}

std::string launch_of_piece(std::string_view name) {
  for (const DriverRow* row : driver_rows()) {
    if (std::string launch = row->binaries->launch_of_piece(name); !launch.empty()) return launch;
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
  for (const std::string& line : split(answers.log(), "\n")) {
    for (KernelInfo& kernel : kernels)
      kernel.spills |= contains(line, " spilled ") && contains(line, "kernel " + kernel.name + " ");
  }
  return kernels;
}

Codes code_in(std::string_view binary) {
  for (const DriverRow* row : driver_rows()) {
    if (Codes codes = row->binaries->code(binary); !codes.empty()) return codes;
  }
  std::string spirv = spirv_in(binary);
  return spirv.empty() ? Codes() : Codes{{Code::Form::spirv, std::move(spirv)}};
}

std::string spirv_in(std::string_view binary) {
  if (is_spirv(binary)) return std::string(binary);
  for (const DriverRow* row : driver_rows()) {
    if (std::string code = row->binaries->spirv(binary); is_spirv(code)) return code;
  }
  return {};
}

std::map<std::string, DebugData> debug_data_of(std::string_view binary) {
  for (const DriverRow* row : driver_rows()) {
    if (row->binaries->holds_debug_data() && is_binary_of(*row->binaries, binary))
      return row->binaries->debug_data(binary);
  }
  return {};
}

bool is_binary_of(const BinaryFormat& format, std::string_view bytes) {
  return format.recognises(bytes) || !format.code(bytes).empty() || !format.spirv(bytes).empty();
}

std::map<std::string, std::string> comparable_parts(std::string_view binary) {
  std::map<std::string, std::string> parts;
  add_parts(binary, "binary", parts, 0);
  return parts;
}

}  // namespace clkiln
