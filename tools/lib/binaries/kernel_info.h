// What is inside a kernel, decoded from a device binary or taken from a driver's answers.
#pragma once

#include <optional>
#include <vector>

#include "runtime/model/answers.h"

namespace clkiln {

struct ArgumentInfo {
  std::string name;
  std::string type;
  /// Empty where the binary holds only the name of a typedef or a struct.
  std::string base_type;
  /// In OpenCL C's words, without underscores in front; empty for none.
  std::string address_space;
  std::string access;
  std::string qualifiers;
};

struct KernelInfo {
  enum class Origin { application, block, helper };
  using Triple = std::vector<uint64_t>;   ///< empty if not given
  using Count = std::optional<uint64_t>;  ///< absent if the driver does not tell

  std::string name;
  Origin origin = Origin::application;
  Triple required_work_group_size;
  Triple work_group_size_hint;
  Triple walk_order;
  Count required_sub_group_size;
  std::string vector_type_hint;
  std::vector<ArgumentInfo> arguments;
  Count simd_width;
  Count registers;
  Count scalar_registers;
  /// What did not fit into registers, in the unit that the compiler reports.
  Count spill_bytes;
  Count spilled_registers;
  Count spill_instructions;
  Count scratch_bytes;
  Count private_bytes;
  Count local_bytes;
  Count barriers;
  /// Whether registers did not suffice. Absent if that is not known.
  std::optional<bool> spills;
  std::string isa;
  /// The title and text of each listing, if those were asked for.
  std::vector<std::pair<std::string, std::string>> assembly;

  /// By their names in JSON.
  std::vector<std::pair<std::string, Count>> counts() const;
  /// From text such as `reqd_work_group_size(8,1,1) vec_type_hint(float4)`.
  void read_attributes(std::string_view text);
  /// Takes each word as a binary or a driver spells it.
  void add_argument(std::string argument, std::string_view type, std::string_view space, std::string_view access,
                    std::string_view qualifiers);
};

using KernelInfos = std::vector<KernelInfo>;

KernelInfo kernel_info_from(const KernelAnswers& answers);

/// A program for one device.
struct ProgramInfo {
  std::string target;
  std::string options;
  KernelInfos kernels;
};

struct DebugData {
  std::string dwarf_elf;
  std::string gen_data;
};

}  // namespace clkiln
