#include "runtime/model/intel_container.h"

#include <algorithm>

#include "runtime/model/options.h"

namespace clkiln::intel {
namespace {

std::string options_in(const ElfFile& file) {
  const ElfSection* options = file.find(options_section);
  return options != nullptr ? std::string(before_nul(options->bytes)) : "";
}

}  // namespace

bool allows_non_uniform_work_groups(const Recipe& recipe) {
  if (recipe.step == Step::link) return std::ranges::all_of(recipe.inputs, allows_non_uniform_work_groups);
  // The driver reads an object's options only when it builds that object, which a link does not do.
  return recipe.step != Step::load && allows_non_uniform(recipe.options);
}

std::string with_work_group_rule(std::string binary, const Recipe& link) {
  if (!is_elf(binary)) return binary;
  ElfFile file = read_elf(binary);
  const bool allowed = allows_non_uniform_work_groups(link);
  if (allowed == allows_non_uniform(options_in(file))) return binary;
  if (file.type != executable_file) fail("the driver's binary would lose its rule for non-uniform work-groups");
  const std::string options =
      allowed ? "-cl-std=CL2.0" : joined_options(options_in(file), "-cl-uniform-work-group-size");
  std::erase_if(file.sections, [](const ElfSection& section) { return section.type == options_section; });
  file.sections.push_back({"BuildOptions", options_section, options});
  return write_elf(file);
}

}  // namespace clkiln::intel
