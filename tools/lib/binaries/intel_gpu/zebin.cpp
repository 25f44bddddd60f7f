// The device binary of Intel's newer GPU drivers: an ELF file that describes its kernels in the section .ze_info.
#include <algorithm>

#include "runtime/support/elf_file.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"

namespace clkiln::intel {
namespace {

/// A key of the block-style YAML that IGC writes, or with the key `-`, an element of a list.
struct InfoNode {
  std::string key;
  std::string value;
  size_t indent = 0;
  std::vector<InfoNode> children;

  const InfoNode& operator[](std::string_view name) const {
    static const InfoNode& none = *new InfoNode;
    const auto found = std::ranges::find(children, name, &InfoNode::key);
    return found == children.end() ? none : *found;
  }
  uint64_t number() const { return numbers_in(value + " 0").front(); }
};

InfoNode read_info(std::string_view text) {
  InfoNode root;
  std::vector<InfoNode*> open{&root};
  const auto add = [&](size_t indent, std::string_view key, std::string_view value) {
    while (open.size() > 1 && open.back()->indent >= indent) open.pop_back();
    if (open.size() > 16) fail("its .ze_info is nested too deeply");
    if (value.size() > 1 && (value[0] == '\'' || value[0] == '"')) value = value.substr(1, value.size() - 2);
    open.back()->children.push_back({std::string(key), std::string(value), indent});
    open.push_back(&open.back()->children.back());
  };
  for (const std::string& whole : split(text, "\n")) {
    const std::string_view line = whole;
    const size_t start = line.find_first_not_of(" -");
    if (start == std::string_view::npos) continue;
    if (const size_t dash = line.find('-'); dash < start) add(dash + 1, "-", "");
    if (const size_t colon = line.find(':'); colon != std::string_view::npos)
      add(start, line.substr(start, colon - start), trim(line.substr(colon + 1)));
  }
  return root;
}

KernelInfo kernel_from(const InfoNode& node, const ElfFile& file) {
  KernelInfo kernel = kernel_named(node["name"].value);
  const ElfSection* code = file.find(".text." + kernel.name);
  if (code == nullptr && kernel.origin != KernelInfo::Origin::helper) fail("kernel {} has no code", kernel.name);
  if (code != nullptr) kernel.isa = code->bytes;
  const InfoNode& environment = node["execution_env"];
  kernel.work_group_size_hint = numbers_in(node["user_attributes"]["work_group_size_hint"].value);
  kernel.vector_type_hint = node["user_attributes"]["vec_type_hint"].value;
  kernel.required_work_group_size = numbers_in(environment["required_work_group_size"].value);
  kernel.walk_order = numbers_in(environment["work_group_walk_order_dimensions"].value);
  if (kernel.walk_order.empty())
    kernel.walk_order = numbers_in(node["user_attributes"]["intel_reqd_workgroup_walk_order"].value);
  for (const uint64_t size : numbers_in(environment["required_sub_group_size"].value + " " +
                                        node["user_attributes"]["intel_reqd_sub_group_size"].value))
    kernel.required_sub_group_size = size;
  kernel.simd_width = environment["simd_size"].number();
  kernel.registers = environment["grf_count"].number();
  kernel.barriers = environment["barrier_count"].number();
  kernel.local_bytes = environment["slm_size"].number();
  kernel.spills = environment["spill_size"].number() > 0;
  if (kernel.spills == true) kernel.spill_bytes = environment["spill_size"].number();
  kernel.scratch_bytes = kernel.private_bytes = 0;
  for (const InfoNode& buffer : node["per_thread_memory_buffers"].children) {
    *(buffer["type"].value == "scratch" ? kernel.scratch_bytes : kernel.private_bytes) += buffer["size"].number();
    if (buffer["usage"].value == "spill_fill_space") kernel.spills = true;
  }
  // The IGC of 2022 has one space for spills and private arrays, and tells the size of neither.
  if (kernel.spills == false && kernel.scratch_bytes > 0U && environment["private_size"].number() == 0)
    kernel.spills.reset();
  return kernel;
}

}  // namespace

KernelInfos decode_zebin(std::string_view binary) {
  const ElfFile file = read_elf(binary);
  const ElfSection* section = file.find(".ze_info");
  if (section == nullptr) fail("it is an ELF file, but no zebin");
  const InfoNode info = read_info(section->bytes);
  if (info["kernels"].children.size() > file.sections.size()) fail("it describes more kernels than it holds");
  KernelInfos kernels;
  for (const InfoNode& node : info["kernels"].children) {
    if (std::ranges::count(kernels, node["name"].value, &KernelInfo::name) > 0) fail("it describes a kernel twice");
    kernels.push_back(kernel_from(node, file));
  }
  for (const InfoNode& node : info["kernels_misc_info"].children) {
    const auto kernel = std::ranges::find(kernels, node["name"].value, &KernelInfo::name);
    if (kernel == kernels.end()) continue;
    for (const InfoNode& argument : node["args_info"].children) {
      kernel->add_argument(argument["name"].value, argument["type_name"].value, argument["address_qualifier"].value,
                           argument["access_qualifier"].value, argument["type_qualifiers"].value);
    }
  }
  return kernels;
}

}  // namespace clkiln::intel
