// ocloc disassembles code for Intel's GPUs, and knows nothing of its debug data. readelf reads that.
#include <algorithm>
#include <map>

#include "runtime/drivers/binaries.h"
#include "runtime/support/elf_file.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/inspection/disassembly.h"
#include "tools/lib/inspection/outside_tool.h"

namespace clkiln {
namespace {

/// By the address at which each starts.
using LineTable = std::map<uint64_t, SourcePlace>;

/// One for each stretch of code, in the order of the file. Each counts from its own start.
std::vector<LineTable> line_tables_in(const std::string& elf) {
  const ToolRun run;
  std::vector<LineTable> tables(1);
  std::string file;
  // It complains of relocations that it does not know, all of which add zero.
  for (const std::string& line : split(run.output_of({versions_of_tool("readelf", "binutils")[0], "--wide",
                                                      "--debug-dump=decodedline", run.file("code", elf)},
                                                     1),
                                       "\n")) {
    if (line.ends_with(':') || line.ends_with(":[++]")) {
      const size_t start = line.starts_with("CU: ") ? 4 : 0;
      file = line.substr(start, line.rfind(':') - start);
      continue;
    }
    // A row is the file's name, the line, the address, and perhaps a count and a mark.
    const Strings words = split(line, " ");
    const auto address = std::ranges::find_if(words, [](const std::string& word) {
      return matches_any({"0", "0x*"}, word);
    });
    if (address - words.begin() < 2 || address == words.end()) continue;
    if (address[-1] == "-")
      tables.emplace_back();
    else
      tables.back()[std::strtoull(address->c_str(), nullptr, 16)] = {file,
                                                                     std::strtoull(address[-1].c_str(), nullptr, 10)};
  }
  tables.pop_back();
  return tables;
}

/// A zebin has a table for each section of code, in their order, and any other file is for one kernel. Nothing if the
/// tables cannot be told apart.
LineTable table_of(const std::string& kernel, const std::string& elf, const std::vector<LineTable>& tables) {
  Strings sections;
  for (const ElfSection& section : tables.empty() ? std::vector<ElfSection>() : read_elf(elf).sections) {
    if (section.name.starts_with(".text.")) sections.push_back(section.name);
  }
  if (tables.size() == 1 && sections.size() < 2) return tables[0];
  const size_t index = std::ranges::find(sections, ".text." + kernel) - sections.begin();
  return tables.size() == sections.size() && index < tables.size() ? tables[index] : LineTable();
}

Function function_of(const std::string& kernel, const std::string& text, const LineTable& table) {
  Function function{kernel};
  uint64_t address = 0;
  for (const std::string& whole : split(text, "\n")) {
    const std::string line = whole.substr(0, whole.find_last_not_of(' ') + 1);
    const bool is_label = line.starts_with('L') && line.ends_with(':');
    if (is_label) address = std::strtoull(&line[1], nullptr, 10);
    const auto after = table.upper_bound(address);
    function.lines.push_back({line, after == table.begin() ? SourcePlace() : std::prev(after)->second});
    if (!is_label && !trim(line).empty() && !trim(line).starts_with("//"))
      address += contains(line, "Compacted") ? 8 : 16;
  }
  while (!function.lines.empty() && trim(function.lines.back().text) == "illegal")
    function.lines.pop_back();  // padding
  return function;
}

/// The text for each kernel, if `tool` knows the GPU.
std::map<std::string, std::string> texts_from(const std::string& tool, const Code& code, const KernelInfos& kernels,
                                              const Strings& more) {
  const ToolRun run;
  Strings arguments{tool, "disasm", "-file", run.file("code", code.bytes), "-dump", run.folder() + "/dump"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  run.output_of(arguments, 255);
  std::map<std::string, std::string> texts;
  for (const KernelInfo& kernel : kernels) {
    for (const std::string& name : {kernel.name + "_KernelHeap", ".text." + kernel.name}) {
      if (auto text = read_file_if_present(fmt::format("{}/dump/{}.asm", run.folder(), name)))
        texts[kernel.name] = *text;
    }
  }
  return texts;
}

/// The ocloc of one driver may not know the GPUs of another, and does not tell all GPUs from their code.
std::map<std::string, std::string> texts_of(const Code& code) {
  const KernelInfos kernels = decode_binary(code.bytes).value_or(ProgramInfo()).kernels;
  // ocloc makes a file of each name.
  const auto is_path = [](const auto& part) { return contains(part.name, "/"); };
  if (std::ranges::any_of(kernels, is_path) ||
      (is_elf(code.bytes) && std::ranges::any_of(read_elf(code.bytes).sections, is_path)))
    fail("a name in it holds a slash");
  const Strings names = split(code.variant, " ");
  for (const std::string& tool : versions_of_tool("ocloc", "intel-ocloc, or on Debian 12 intel-opencl-icd")) {
    for (const Strings& more : {names.empty() ? Strings() : Strings{"-device", names[0]}, Strings()}) {
      if (auto texts = texts_from(tool, code, kernels, more); !texts.empty() || kernels.empty()) return texts;
    }
  }
  throw MissingTool(
      fmt::format("no installed ocloc can read this code for {}; that of the driver which made it can", code.variant));
}

}  // namespace

Functions disassemble_intel_gpu(const Code& code) {
  std::map<std::string, DebugData> debug_data = debug_data_of(code.bytes);
  std::map<std::string, std::vector<LineTable>> tables_by_file;
  Functions functions;
  for (const auto& [kernel, text] : texts_of(code)) {
    const std::string& elf = debug_data[kernel].dwarf_elf;
    std::vector<LineTable>& tables = tables_by_file[elf];
    if (tables.empty() && !elf.empty()) tables = line_tables_in(elf);
    functions.push_back(function_of(kernel, text, table_of(kernel, elf, tables)));
  }
  return functions;
}

}  // namespace clkiln
