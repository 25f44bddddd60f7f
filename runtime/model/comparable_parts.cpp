#include "runtime/model/comparable_parts.h"

#include "runtime/model/elf_file.h"
#include "runtime/model/intel_container.h"
#include "runtime/model/kernel_info.h"
#include "runtime/model/pocl_binary.h"

namespace clkiln {
namespace {

void add_parts(std::string_view bytes, const std::string& name, std::map<std::string, std::string>& parts, int depth) {
  const bool opens = depth < 4;
  if (opens && is_elf(bytes)) {
    for (const ElfSection& section : read_elf(bytes).sections) {
      const bool describes =
          matches_any(".note* .comment .debug* .rel* *symtab *strtab *Options *options .dyn* *hash", section.name);
      if (!describes && !section.bytes.empty()) add_parts(section.bytes, name + " " + section.name, parts, depth + 1);
    }
  } else if (opens && bytes.starts_with("poclbin") && unknown_pocl_version(bytes).empty()) {
    for (const auto& [path, content] : PoclBinary(bytes).files)
      add_parts(content, name + " " + std::string(path), parts, depth + 1);
  } else if (intel::is_patch_tokens(bytes)) {  // its headers hold a hash of the options
    for (const KernelInfo& kernel : decode_patch_tokens(bytes)) parts[name + " " + kernel.name] = kernel.isa;
  } else {
    parts[name] = bytes;
  }
}

}  // namespace

std::map<std::string, std::string> comparable_parts(std::string_view binary) {
  std::map<std::string, std::string> parts;
  add_parts(binary, "binary", parts, 0);
  return parts;
}

}  // namespace clkiln
