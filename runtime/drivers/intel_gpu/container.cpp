#include "runtime/drivers/intel_gpu/container.h"

#include <algorithm>

#include "runtime/model/options.h"
#include "runtime/support/byte_reader.h"

namespace clkiln::intel {
namespace {

constexpr const char* zebin_options = ".misc.buildOptions";
constexpr uint32_t zebin_misc_section = 0xff000014;

std::string options_in_file(const ElfFile& file) {
  const ElfSection* options = file.find(options_section);
  if (options == nullptr) options = file.find(zebin_options);
  return options != nullptr ? std::string(before_nul(options->bytes)) : "";
}

}  // namespace

std::string intermediate_in(std::string_view binary) {
  if (is_spirv(binary) || is_bitcode(binary)) return std::string(binary);
  for (ElfSection& section : is_elf(binary) ? read_elf(binary).sections : std::vector<ElfSection>()) {
    if (section.type == spirv_section || section.type == bitcode_section) return std::move(section.bytes);
  }
  return {};
}

bool is_container_or_zebin(std::string_view binary) {
  const ElfFile file = is_elf(binary) ? read_elf(binary) : ElfFile();
  return (file.type >= objects_file && file.type <= executable_file) || file.find(".ze_info") != nullptr;
}

std::string options_of(std::string_view binary) { return is_elf(binary) ? options_in_file(read_elf(binary)) : ""; }

std::string with_options(std::string binary, const std::string& options) {
  ElfFile file = read_elf(binary);
  if (options_in_file(file) == options) return binary;
  if (file.find(".ze_info") != nullptr)
    return with_section(std::move(binary), {zebin_options, zebin_misc_section, options});
  auto place = std::ranges::find(file.sections, options_section, &ElfSection::type);
  if (place != file.sections.end()) place = file.sections.erase(place);
  if (!options.empty()) file.sections.insert(place, {"BuildOptions", options_section, options});
  return write_elf(file);
}

bool allows_non_uniform_work_groups(const Recipe& recipe) {
  if (recipe.step == Step::link) return std::ranges::all_of(recipe.inputs, allows_non_uniform_work_groups);
  // The driver reads an object's options only when it builds that object, which a link does not do.
  return recipe.step != Step::load && allows_non_uniform(recipe.options);
}

std::string with_work_group_rule(std::string binary, const Recipe& link) {
  if (!is_elf(binary)) return binary;
  const std::string options = options_of(binary);
  const bool allowed = allows_non_uniform_work_groups(link);
  if (allowed == allows_non_uniform(options)) return binary;
  return with_options(std::move(binary),
                      allowed ? "-cl-std=CL2.0" : joined_options(options, "-cl-uniform-work-group-size"));
}

std::string without_work_group_rule(std::string_view binary, const Recipe& link) {
  if (!is_elf(binary) || allows_non_uniform_work_groups(link) == allows_non_uniform(link.options)) return {};
  return with_options(std::string(binary), link.options);
}

}  // namespace clkiln::intel
