#include "tools/lib/inspection/assembly.h"

#include <algorithm>
#include <array>

#include "runtime/drivers/binaries.h"
#include "runtime/support/os/streams.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/inspection/outside_tool.h"
#include "tools/lib/inspection/source_lines.h"

namespace clkiln {
namespace {

std::string title_of(const Code& code) {
  constexpr std::array names{"host code", "AMD ISA", "Intel GPU ISA", "PTX", "SASS", "SPIR-V"};
  return fmt::format("{}{}{}", names.at(static_cast<size_t>(code.form)), code.variant.empty() ? "" : " for ",
                     code.variant);
}

/// Those in which `kernel` starts, and then those that these mention.
std::vector<const Function*> functions_of(const std::string& kernel, const Code& code, const Functions& functions) {
  std::vector<const Function*> needed;
  std::map<std::string_view, const Function*> others;
  for (const Function& function : functions) {
    // A piece for one kernel has it under names of the driver's making.
    const bool starts = code.kernel.empty() ? (function.kernel.empty() ? function.name : function.kernel) == kernel
                                            : contains(function.name, "_" + kernel);
    starts ? needed.push_back(&function) : void(others[function.name] = &function);
  }
  for (size_t i = 0; i < needed.size(); ++i) {
    for (const AssemblyLine& line : needed[i]->lines) {
      for (const std::string& word : split(line.text, " \t,;()<>+-`")) {
        if (const auto mentioned = others.extract(word)) needed.push_back(mentioned.mapped());
      }
    }
  }
  return needed;
}

std::string listing_of(const std::vector<const Function*>& functions, SourceLines& source) {
  std::string text;
  for (const Function* function : functions) {
    text += printable(function->name) + ":\n";
    SourcePlace shown;
    for (const AssemblyLine& line : function->lines) {
      if (line.place.line > 0 && line.place != shown) {
        shown = line.place;
        text += "; " + printable(source.describe(shown)) + "\n";
      }
      text += printable(replace_all(line.text, "\t", "  ")) + "\n";
    }
  }
  return text;
}

void add_listings(KernelInfos& kernels, const Code& code, SourceLines& source) {
  if (!code.kernel.empty() && std::ranges::count(kernels, code.kernel, &KernelInfo::name) == 0) return;
  const Functions functions = disassemble(code);
  for (KernelInfo& kernel : kernels) {
    if (!code.kernel.empty() && code.kernel != kernel.name) continue;
    if (std::string text = listing_of(functions_of(kernel.name, code, functions), source); !text.empty())
      kernel.assembly.emplace_back(title_of(code), std::move(text));
  }
}

}  // namespace

void add_assembly(Specimen& specimen) {
  KernelInfos& kernels = specimen.program.kernels;
  SourceLines source(specimen.build);
  for (const Code& code : code_in(specimen.binary)) add_listings(kernels, code, source);
  try {
    for (const Code& code : code_in(specimen.machine_code)) add_listings(kernels, code, source);
  } catch (const MissingTool& missing) {
    warn(fmt::format("the machine code is left out: {}", missing.what()));
  }
  const auto has_none = [](const KernelInfo& kernel) { return kernel.assembly.empty(); };
  if (is_lean(specimen.binary) && std::ranges::any_of(kernels, has_none))
    warn("this driver compiles a kernel when it is launched, so the entry has no code for those that never were");
  else if (!specimen.binary.empty() && std::ranges::all_of(kernels, has_none))
    fail("it holds no kernel's code in a form that clkiln knows{}",
         kernels.empty() ? "; an object has none until it is linked" : "");
}

}  // namespace clkiln
