#include "runtime/drivers/asking.h"

#include <algorithm>

namespace clkiln {
namespace {

template <typename Function, typename... Subjects>
AnswerSet ask_all(Function function, std::initializer_list<cl_uint> names, Subjects... subjects) {
  AnswerSet answers;
  for (const cl_uint name : names) answers.push_back(ask(function, name, subjects...));
  return answers;
}

KernelAnswers record_kernel(const Dispatch& cl, cl_kernel kernel, cl_device_id device) {
  KernelAnswers answers;
  answers.name = ask(cl.clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, kernel).text();
  answers.info = ask_all(cl.clGetKernelInfo, {CL_KERNEL_NUM_ARGS, CL_KERNEL_ATTRIBUTES}, kernel);
  const auto count = answer_to(answers.info, CL_KERNEL_NUM_ARGS).as<cl_uint>();
  for (cl_uint index = 0; index < count; ++index) {
    answers.arguments.push_back(ask_all(cl.clGetKernelArgInfo,
                                        {CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_QUALIFIER,
                                         CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_TYPE_QUALIFIER, CL_KERNEL_ARG_NAME},
                                        kernel, index));
  }
  answers.no_such_argument = ask(cl.clGetKernelArgInfo, CL_KERNEL_ARG_NAME, kernel, count).code;
  answers.work_group = ask_all(cl.clGetKernelWorkGroupInfo,
                               {CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE,
                                CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_KERNEL_PRIVATE_MEM_SIZE},
                               kernel, device);
  return answers;
}

void record_kernels(const Dispatch& cl, cl_program program, cl_device_id device, size_t count,
                    ProgramAnswers& answers) {
  std::vector<cl_kernel> handles(count);
  std::vector<OwnedKernel> kernels;
  cl_int code = cl.clCreateKernelsInProgram(program, count, handles.data(), nullptr);
  if (code == CL_SUCCESS) {
    for (cl_kernel handle : handles) kernels.emplace_back(cl, handle);
  } else if (code == CL_INVALID_PROGRAM_EXECUTABLE) {
    answers.list_refusal = code;
    for (const std::string& name : split(answer_to(answers.info, CL_PROGRAM_KERNEL_NAMES).text(), ";")) {
      if (cl_kernel handle = cl.clCreateKernel(program, name.c_str(), &code)) kernels.emplace_back(cl, handle);
    }
  }
  if (kernels.size() != count) fail("the driver does not create the program's kernels: {}", describe_code(code));
  for (const OwnedKernel& kernel : kernels) answers.kernels.push_back(record_kernel(cl, kernel.get(), device));
}

/// How an object or a library refuses to make kernels.
void record_refusals(const Dispatch& cl, cl_program program, bool may_ask_for_list, ProgramAnswers& answers) {
  const OwnedKernel none(cl, cl.clCreateKernel(program, "no kernel", &answers.kernel_refusal));
  cl_kernel room = nullptr;
  cl_uint count = 0;
  const bool has_list = may_ask_for_list && cl.clCreateKernelsInProgram(program, 1, &room, &count) == CL_SUCCESS;
  const OwnedKernel listed(cl, room);
  if (!has_list || count > 0) answers.list_refusal = CL_INVALID_PROGRAM_EXECUTABLE;
}

/// Without asking for the sizes themselves, which can be what makes a driver compile.
size_t binary_count(const Dispatch& cl, cl_program program) {
  size_t size = 0;
  cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, 0, nullptr, &size);
  return size / sizeof(size_t);
}

}  // namespace

Strings kernel_names(const Dispatch& cl, cl_program program) {
  const bool any = ask(cl.clGetProgramInfo, CL_PROGRAM_NUM_KERNELS, program).as<size_t>() > 0;
  return any ? split(ask(cl.clGetProgramInfo, CL_PROGRAM_KERNEL_NAMES, program).text(), ";") : Strings();
}

AnswerSet build_answers(const Dispatch& cl, cl_program program, cl_device_id device) {
  return ask_all(cl.clGetProgramBuildInfo,
                 {CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BINARY_TYPE},
                 program, device);
}

Care care_for(const QueryHazards& hazards, const Recipe& recipe) {
  const bool may_list = !(hazards.objects_list_no_kernels && recipe.step == Step::compile);
  return {.make_kernels = !hazards.kernels_may_abort,
          .list_kernels = may_list,
          .name_no_kernels = !hazards.no_names_may_crash,
          .make_kernels_of_objects = hazards.objects_give_empty_list && may_list,
          .ask_for_constructors = hazards.loaded_objects_look_unbuilt && !recipe.makes_executable()};
}

ProgramAnswers record_answers(const Dispatch& cl, cl_program program, cl_device_id device, bool executable, Care care) {
  ProgramAnswers answers;
  answers.build = build_answers(cl, program, device);
  answers.build.push_back(ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, program, device));
  for (const cl_uint name : {CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES}) {
    answers.info.push_back(care.list_kernels ? ask(cl.clGetProgramInfo, name, program)
                                             : Answer{name, CL_INVALID_PROGRAM_EXECUTABLE, {}});
    if (!care.name_no_kernels && executable && answers.info[0].as<size_t>(1) == 0) break;
  }
  for (const cl_uint name : {CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT}) {
    if (care.ask_for_constructors) answers.info.push_back(ask(cl.clGetProgramInfo, name, program));
  }
  const size_t devices = ask(cl.clGetProgramInfo, CL_PROGRAM_NUM_DEVICES, program).as<cl_uint>();
  answers.lists_built_devices_only = devices > 1 && binary_count(cl, program) < devices;
  const auto kernels = answer_to(answers.info, CL_PROGRAM_NUM_KERNELS).as<size_t>();
  if (!care.make_kernels) {
    for (std::string& name : split(answer_to(answers.info, CL_PROGRAM_KERNEL_NAMES).text(), ";"))
      answers.kernels.push_back({std::move(name)});
  } else if (executable && kernels > 0) {
    record_kernels(cl, program, device, kernels, answers);
  }
  if (!executable) record_refusals(cl, program, care.make_kernels_of_objects && kernels == 0, answers);
  return answers;
}

Strings binaries_of(const Dispatch& cl, cl_program program, const DeviceIds& devices) {
  const auto sizes = ask(cl.clGetProgramInfo, CL_PROGRAM_BINARY_SIZES, program).array<size_t>();
  Strings all;
  std::vector<char*> pointers;
  all.reserve(sizes.size());
  for (const size_t size : sizes) pointers.push_back(all.emplace_back(size, '\0').data());
  Strings binaries(devices.size());
  if (sizes.empty() || cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, pointers.size() * sizeof(char*),
                                           pointers.data(), nullptr) != CL_SUCCESS) {
    return binaries;
  }
  const auto order = ask(cl.clGetProgramInfo, CL_PROGRAM_DEVICES, program).array<cl_device_id>();
  if (all.size() < order.size())
    return all.size() == devices.size() ? all : binaries;  // only the built ones are listed
  for (size_t i = 0; i < devices.size(); ++i) {
    const auto found = std::ranges::find(order, devices[i]);
    if (found != order.end()) binaries[i] = all[found - order.begin()];
  }
  return binaries;
}

}  // namespace clkiln
