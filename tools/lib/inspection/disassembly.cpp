#include "tools/lib/inspection/disassembly.h"

#include <algorithm>
#include <map>

#include "runtime/model/c_text.h"
#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/inspection/outside_tool.h"

namespace clkiln {
namespace {

/// What stands between the first and the last quote.
std::string in_quotes(std::string_view line) {
  const size_t start = line.find('"') + 1;
  return std::string(line.substr(start, line.rfind('"') - start));
}

uint64_t number_at(std::string_view text) { return numbers_in(fmt::format("{} 0", text)).front(); }

/// LLVM's objdump ends an instruction with `// ADDRESS: BYTES <TARGET>`. The address goes in front, and the bytes go.
std::string in_gnus_order(std::string_view line) {
  const size_t remark = line.find("// ");
  if (remark == npos || !line.starts_with('\t')) return std::string(line);
  const uint64_t address = std::strtoull(std::string(line.substr(remark + 3)).c_str(), nullptr, 16);
  return fmt::format("{:>6x}:\t{}{}", address, trim(line.substr(0, remark)),
                     line.substr(std::min(line.find(" <", remark), line.size())));
}

/// GNU's and LLVM's print alike, but that LLVM's starts its remarks with a semicolon.
Functions read_objdump(const std::string& text) {
  Functions functions;
  SourcePlace place;
  for (const std::string& whole : split(text, "\n")) {
    const std::string_view line = std::string_view(whole).substr(whole.starts_with("; ") ? 2 : 0);
    const size_t colon = line.substr(0, line.find(" (discriminator")).rfind(':');
    if (const size_t start = line.find(" <"); line.ends_with(">:") && start != npos) {
      functions.push_back({std::string(line.substr(start + 2, line.size() - start - 4))});
      place = {};
    } else if (line.starts_with(' ') || line.starts_with('\t')) {
      if (!functions.empty()) functions.back().lines.push_back({in_gnus_order(line), place});
    } else if (colon != npos && colon + 1 < line.size() && is_digit(line[colon + 1])) {
      place = {std::string(line.substr(0, colon)), number_at(line.substr(colon))};
    }
  }
  return functions;
}

Functions disassemble_host(const Code& code) {
  const ToolRun run;
  return read_objdump(run.output_of({versions_of_tool("objdump", "binutils")[0], "--disassemble", "--line-numbers",
                                     "--reloc", "--no-show-raw-insn", run.file("code", code.bytes)}));
}

Functions disassemble_amd_gpu(const Code& code) {
  const ToolRun run;
  // One that is older than the GPU crashes, or knows no instruction.
  for (const std::string& tool : versions_of_tool("llvm-objdump", "llvm", "/opt/rocm/llvm/bin")) {
    try {
      Functions functions =
          read_objdump(run.output_of({tool, "--disassemble", "--line-numbers", run.file("code", code.bytes)}));
      if (!functions.empty()) return functions;
    } catch (const Error&) {
      continue;
    }
  }
  throw MissingTool(
      fmt::format("no installed llvm-objdump can read this code for {}; a newer package llvm has one", code.variant));
}

Functions read_ptx(const std::string& text) {
  const Strings lines = split(text, "\n");
  std::map<uint64_t, std::string> files;
  for (const std::string& line : lines) {
    if (trim(line).starts_with(".file")) files[number_at(line)] = in_quotes(line);
  }
  Functions functions;
  std::optional<Function> open;
  SourcePlace place;
  for (const std::string& line : lines) {
    if (const Strings words = split(line, " \t(;");
        !open && line.starts_with('.') && (contains(line, ".entry ") || contains(line, ".func "))) {
      open = Function{words.back()};
      place = {};
    }
    const std::vector<uint64_t> numbers = trim(line).starts_with(".loc\t") ? numbers_in(line) : std::vector<uint64_t>();
    if (numbers.size() > 1) place = {files[numbers[0]], numbers[1]};
    if (open && numbers.empty()) open->lines.push_back({line, place});
    if (open && line == "}") functions.push_back(std::move(*open));
    if (line == "}" || (line.ends_with(';') && !line.starts_with('\t'))) open.reset();  // the latter only declares it
  }
  return functions;
}

Functions disassemble_cubin(const Code& code) {
  constexpr std::string_view section = "//--------------------- .text.";
  const ToolRun run;
  const Strings tools =
      versions_of_tool("nvdisasm", "nvidia-cuda-toolkit, or conda-forge's cuda-nvdisasm", "/usr/local/cuda/bin");
  Functions functions;
  bool is_code = false;
  SourcePlace place;
  for (const std::string& line :
       split(run.output_of({tools[0], "--print-code", "--print-line-info", run.file("code", code.bytes)}), "\n")) {
    if (line.starts_with("//-----")) is_code = line.starts_with(section);
    if (line.starts_with(section)) {
      functions.push_back({std::string(identifier_at(line, section.size()))});
      place = {};
    } else if (contains(line, "//## File ")) {
      const size_t end = line.find("\", line ");
      place = {in_quotes(line.substr(0, end + 1)), number_at(line.substr(std::min(end, line.size())))};
    } else if (is_code && (contains(line, "/*") || line.starts_with(".L"))) {
      functions.back().lines.push_back({line, place});
    }
  }
  return functions;
}

Functions disassemble_spirv(const Code& code) {
  const ToolRun run;
  const std::string text =
      run.output_of({versions_of_tool("spirv-dis", "spirv-tools")[0], "--no-header", run.file("code", code.bytes)});
  std::map<std::string, std::string> strings;
  Functions functions;
  SourcePlace place;
  for (const std::string& line : split(text, "\n")) {
    Strings words = split(line, " ");
    words.resize(std::max<size_t>(words.size(), 3));
    if (words[0] == "OpEntryPoint") strings[words[2]] = in_quotes(line);
    if (words[2] == "OpString") strings[words[0]] = in_quotes(line);
    if (words[2] == "OpFunction") functions.push_back({words[0], {}, strings[words[0]]});
    if (words[0] == "OpLine" || words[0] == "OpNoLine" || words[0] == "OpFunctionEnd")
      place = {strings[words[1]], number_at(words[2])};
    if (!functions.empty() && words[0] != "OpLine" && words[0] != "OpNoLine")
      functions.back().lines.push_back({line, place});
  }
  return functions;
}

}  // namespace

Functions disassemble(const Code& code) {
  switch (code.form) {
    case Code::Form::host:
      return disassemble_host(code);
    case Code::Form::amd_gpu:
      return disassemble_amd_gpu(code);
    case Code::Form::intel_gpu:
      return disassemble_intel_gpu(code);
    case Code::Form::ptx:
      return read_ptx(code.bytes);
    case Code::Form::cubin:
      return disassemble_cubin(code);
    default:
      return disassemble_spirv(code);
  }
}

}  // namespace clkiln
