#include "tools/lib/binaries/kernel_info.h"

#include <algorithm>

#include "runtime/model/c_text.h"
#include "runtime/model/options.h"

namespace clkiln {
namespace {

/// What is in the brackets after `name`.
std::string_view attribute(std::string_view text, const std::string& name) {
  const size_t at = text.find(name + "(");
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + name.size() + 1);
  return text.substr(0, text.find(')'));
}

std::string plain_word(std::string_view word) {
  return word == "NONE" ? "" : std::string(word.substr(word.starts_with("__") ? 2 : 0));
}

bool is_built_in(std::string_view type) {
  const std::string_view stem = type.substr(0, type.find_last_not_of("0123456789*") + 1);
  return matches_any({"void", "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half",
                      "float", "double", "sampler_t", "queue_t"},
                     stem) ||
         (stem.starts_with("image") && stem.ends_with("_t"));
}

void add_answered_argument(KernelInfo& kernel, const AnswerSet& answers) {
  const auto word = [&](cl_uint query, cl_uint first, const Strings& words) {
    const cl_uint index = answer_to(answers, query).as<cl_uint>() - first;
    return index < words.size() ? words[index] : "";
  };
  std::string qualifiers;
  auto bits = answer_to(answers, CL_KERNEL_ARG_TYPE_QUALIFIER).as<cl_bitfield>();
  for (const char* name : {"const", "restrict", "volatile", "pipe"}) {
    if ((std::exchange(bits, bits >> 1) & 1) != 0) qualifiers = joined_options(qualifiers, name);
  }
  kernel.add_argument(
      answer_to(answers, CL_KERNEL_ARG_NAME).text(), answer_to(answers, CL_KERNEL_ARG_TYPE_NAME).text(),
      word(CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_ADDRESS_GLOBAL, {"global", "local", "constant", "private"}),
      word(CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY, {"read_only", "write_only", "read_write"}),
      qualifiers);
}

}  // namespace

KernelInfo kernel_info_from(const KernelAnswers& answers) {
  KernelInfo kernel;
  kernel.name = answers.name;
  kernel.read_attributes(answer_to(answers.info, CL_KERNEL_ATTRIBUTES).text());
  const auto required = answer_to(answers.work_group, CL_KERNEL_COMPILE_WORK_GROUP_SIZE).array<uint64_t>();
  if (!required.empty() && required[0] != 0) kernel.required_work_group_size = required;
  const auto count = [&](cl_uint query) {
    const Answer answer = answer_to(answers.work_group, query);
    return answer.code == CL_SUCCESS ? KernelInfo::Count(answer.as<uint64_t>()) : std::nullopt;
  };
  kernel.simd_width = count(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  kernel.private_bytes = count(CL_KERNEL_PRIVATE_MEM_SIZE);
  kernel.local_bytes = count(CL_KERNEL_LOCAL_MEM_SIZE);
  for (const AnswerSet& argument : answers.arguments) add_answered_argument(kernel, argument);
  return kernel;
}

std::vector<std::pair<std::string, KernelInfo::Count>> KernelInfo::counts() const {
  return {{"required_sub_group_size", required_sub_group_size},
          {"simd_width", simd_width},
          {"registers", registers},
          {"scalar_registers", scalar_registers},
          {"spill_bytes", spill_bytes},
          {"spilled_registers", spilled_registers},
          {"spill_instructions", spill_instructions},
          {"scratch_bytes", scratch_bytes},
          {"private_bytes", private_bytes},
          {"local_bytes", local_bytes},
          {"barriers", barriers},
          {"isa_bytes", isa.empty() ? Count() : Count(isa.size())}};
}

void KernelInfo::read_attributes(std::string_view text) {
  required_work_group_size = numbers_in(attribute(text, "reqd_work_group_size"));
  work_group_size_hint = numbers_in(attribute(text, "work_group_size_hint"));
  walk_order = numbers_in(attribute(text, "intel_reqd_workgroup_walk_order"));
  vector_type_hint = attribute(text, "vec_type_hint");
  for (const uint64_t size : numbers_in(attribute(text, "reqd_sub_group_size"))) required_sub_group_size = size;
}

void KernelInfo::add_argument(std::string argument, std::string_view type, std::string_view space,
                              std::string_view access, std::string_view qualifiers) {
  const std::string type_name(type.substr(0, type.find(';')));  // IGC adds the size
  Strings words = split(plain_word(qualifiers), " ");
  std::ranges::sort(words);
  arguments.push_back({std::move(argument), type_name, is_built_in(type_name) ? type_name : "", plain_word(space),
                       plain_word(access), join(words, " ")});
}

}  // namespace clkiln
