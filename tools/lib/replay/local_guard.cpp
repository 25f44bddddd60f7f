#include "tools/lib/replay/local_guard.h"

namespace clkiln {
namespace {

/// A variant may point to another type, as to vectors.
std::string type_of_parameter(const CapturedArgument& argument) {
  using Kind = Argument::Kind;
  if (argument.kind == Kind::value || argument.kind == Kind::sampler || argument.kind == Kind::image)
    return argument.qualifiers + " " + argument.declared_type;
  if (argument.kind == Kind::local) return "local void*";
  return argument.qualifiers == "constant" ? "constant void*" : "global void*";
}

}  // namespace

std::string source_of_guarding_kernel(const Capture& capture, const Variant& variant) {
  Strings parameters;
  Strings passed;
  std::string filling;
  std::string looking;
  for (size_t index = 0; index < capture.count_of_arguments(); ++index) {
    passed.push_back(fmt::format("clkiln_{}", index));
    parameters.push_back(type_of_parameter(capture.arguments[index]) + " " + passed.back());
    if (capture.arguments[index].kind != Argument::Kind::local) continue;
    const std::string guard = fmt::format("((volatile local uchar*){})[{} + clkiln_at]", passed.back(),
                                          variant.size_of_local_memory(capture, index));
    filling += fmt::format("{} = 0xa5; ", guard);
    looking += fmt::format("if ({} != 0xa5) clkiln_overruns[{}] = 1; ", guard, index);
  }
  const std::string each_byte = fmt::format(
      "for (size_t clkiln_at = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * "
      "get_local_id(2)); clkiln_at < {}; clkiln_at += get_local_size(0) * get_local_size(1) * get_local_size(2))",
      size_of_local_guard);
  return fmt::format(R"(

kernel void {0}({1}, global uchar* clkiln_overruns) {{
  {2} {{ {3}}}
  barrier(CLK_LOCAL_MEM_FENCE);
  {4}({5});
  barrier(CLK_LOCAL_MEM_FENCE);
  {2} {{ {6}}}
}}
)",
                     guarding_kernel, join(parameters, ", "), each_byte, filling, variant.kernel_in(capture),
                     join(passed, ", "), looking);
}

}  // namespace clkiln
