#include "tools/command/specimen_options.h"

#include "tools/lib/binaries/reading.h"
#include "tools/lib/inspection/assembly.h"

namespace clkiln {

void SpecimenOptions::declare(CLI::App& app, const std::string& usage) {
  app.add_flag("--assembly", assembly, "Show the kernels' code, with the source's lines where there is debug data");
  app.add_option("--kernel", kernel, "Only this kernel; a shell pattern")->type_name("NAME");
  app.add_flag("--json", json, "Print JSON");
  app.add_option("--device", device, "The device to build a source for");
  app.add_option("--target", target, "The absent GPU to build a source for");
  app.footer(fmt::format("Build options follow: clkiln {} -- OPTIONS...", usage));
}

std::vector<Specimen> SpecimenOptions::load(const Settings& settings, const std::string& name,
                                            const Strings& build_options) const {
  std::vector<Specimen> specimens = specimens_named(settings, {device, target, build_options, assembly}, name);
  for (Specimen& specimen : specimens) {
    KernelInfos& kernels = specimen.program.kernels;
    Strings names;
    std::ranges::transform(kernels, std::back_inserter(names), &KernelInfo::name);
    const std::string wanted =
        name_chooses_kernel && kernel.empty() && std::ranges::count(names, name) > 0 ? name : kernel;
    std::erase_if(kernels, [&](const KernelInfo& one) { return !is_chosen(wanted, one.name); });
    if (kernels.empty() && !names.empty())
      fail("{}: it has no kernel {}, but these: {}", name, wanted, join(names, " "));
    try {
      if (assembly) add_assembly(specimen);
    } catch (const Error& error) {
      fail("{}: {}", name, error.what());
    }
  }
  return specimens;
}

}  // namespace clkiln
