#include "tools/lib/replay/declarations.h"

namespace clkiln {
namespace {

std::string without_star(const std::string& type) { return std::string(trim(type.substr(0, type.find('*')))); }

bool may_be_typedef(const Declaration& declaration) {
  const std::string type = without_star(declaration.type);
  return declaration.element.empty() && !type.empty() && !contains(type, " ") &&
         !matches_any({"void", "image*_t", "sampler_t"}, type);
}

std::string qualifiers_of(const Dispatch& cl, cl_kernel kernel, cl_uint index) {
  const auto info = [&](cl_uint name) { return ask(cl.clGetKernelArgInfo, name, kernel, index); };
  const auto access = info(CL_KERNEL_ARG_ACCESS_QUALIFIER).as<cl_uint>();
  if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY) return "read_only";
  if (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY) return "write_only";
  if (access == CL_KERNEL_ARG_ACCESS_READ_WRITE) return "read_write";
  const auto space = info(CL_KERNEL_ARG_ADDRESS_QUALIFIER).as<cl_uint>();
  if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) return "constant";
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return "local";
  if (space != CL_KERNEL_ARG_ADDRESS_GLOBAL) return {};
  const bool is_const = (info(CL_KERNEL_ARG_TYPE_QUALIFIER).as<cl_bitfield>() & CL_KERNEL_ARG_TYPE_CONST) != 0;
  return is_const ? "global const" : "global";
}

/// Argument info gives only a typedef's name. This kernel's work-group size tells its scalar, from 2, and its length.
std::string kernel_that_tells(const std::string& type, size_t number) {
  std::string scalar = "1";
  std::string length = "1";
  for (size_t index = 0; index < scalar_types.size(); ++index) {
    const std::string_view name = scalar_types[index].name;
    const char* condition = name == "double" ? "defined cl_khr_fp64" : name == "half" ? "defined cl_khr_fp16" : "1";
    for (const size_t components : {1, 2, 3, 4, 8, 16}) {
      const std::string test = fmt::format("\n#if {}\n+ __builtin_types_compatible_p({}, {})", condition, type,
                                           ElementType{scalar_types[index], components}.name());
      scalar += fmt::format("{} * {}\n#endif\n", test, index + 1);
      length += fmt::format("{} * {}\n#endif\n", test, components - 1);
    }
  }
  return fmt::format("__attribute__((reqd_work_group_size({}, {}, 1))) kernel void clkiln_type_{}() {{}}\n", scalar,
                     length, number);
}

void resolve_typedefs(const Dispatch& cl, cl_context context, cl_device_id device, const Capture& capture,
                      std::vector<Declaration>& declarations) {
  if (std::ranges::none_of(declarations, may_be_typedef)) return;
  Variant variant{.appendix = "\n\n"};
  for (const char* extension : {"cl_khr_fp64", "cl_khr_fp16"})
    variant.appendix += fmt::format("#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n", extension);
  for (size_t i = 0; i < declarations.size(); ++i) {
    if (may_be_typedef(declarations[i])) variant.appendix += kernel_that_tells(without_star(declarations[i].type), i);
  }
  const OwnedProgram program = build_steps(cl, context, device, recipe_of(capture, variant));
  for (size_t i = 0; i < declarations.size(); ++i) {
    const OwnedKernel kernel(cl, cl.clCreateKernel(program.get(), fmt::format("clkiln_type_{}", i).c_str(), nullptr));
    const Sizes told =
        kernel
            ? ask(cl.clGetKernelWorkGroupInfo, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, kernel.get(), device).array<size_t>()
            : Sizes();
    if (told.size() == 3 && told[0] >= 2 && told[0] - 2 < scalar_types.size())
      declarations[i].element = ElementType{scalar_types[told[0] - 2], told[1]}.name();
  }
}

}  // namespace

std::vector<Declaration> declarations_of(const Dispatch& cl, cl_context context, cl_device_id device,
                                         const Capture& capture) {
  const OwnedProgram program = build_steps(cl, context, device, recipe_of(capture, {.options = "-cl-kernel-arg-info"}));
  const OwnedKernel kernel(cl, cl.clCreateKernel(program.get(), capture.kernel.c_str(), nullptr));
  std::vector<Declaration> declarations;
  for (cl_uint index = 0; kernel && index < ask(cl.clGetKernelInfo, CL_KERNEL_NUM_ARGS, kernel.get()).as<cl_uint>();
       ++index) {
    const auto info = [&](cl_uint name) { return ask(cl.clGetKernelArgInfo, name, kernel.get(), index); };
    const std::string type = info(CL_KERNEL_ARG_TYPE_NAME).text();
    const std::optional<ElementType> element = ElementType::named(without_star(type));
    declarations.push_back({info(CL_KERNEL_ARG_NAME).text(), type, element ? element->name() : "",
                            qualifiers_of(cl, kernel.get(), index)});
  }
  try {
    resolve_typedefs(cl, context, device, capture, declarations);
  } catch (const BuildFailure&) {
    return declarations;  // the contents of those arguments are bytes then
  }
  return declarations;
}

}  // namespace clkiln
