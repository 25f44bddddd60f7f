// What the driver said about a program that it built from source. A binary forgets much of it, so a hit answers from
// this record.
#pragma once

#include "runtime/support/opencl.h"

namespace clkiln {

using AnswerSet = std::vector<Answer>;

/// Null if the query was not recorded.
const Answer* find_answer(const AnswerSet& answers, cl_uint name);
/// An error answer if the query was not recorded.
Answer answer_to(const AnswerSet& answers, cl_uint name);
void set_answer(AnswerSet& answers, cl_uint name, Answer answer);

struct KernelAnswers {
  std::string name;
  AnswerSet info;
  std::vector<AnswerSet> arguments;
  AnswerSet work_group;
  /// What asking about an argument that does not exist gives.
  cl_int no_such_argument = CL_INVALID_ARG_INDEX;
  CLKILN_FIELDS(name, info, arguments, work_group, no_such_argument)
};

/// For one device.
struct ProgramAnswers {
  AnswerSet info;
  AnswerSet build;
  /// In the order of clCreateKernelsInProgram.
  std::vector<KernelAnswers> kernels;
  /// The driver lists binaries only for the devices that it built for, not for all of the program's.
  bool lists_built_devices_only = false;
  /// What asking an object or a library for a kernel gives. Asking a loaded one crashes rusticl.
  cl_int kernel_refusal = CL_SUCCESS;
  /// What asking for all kernels at once gives. Intel's CPU runtime refuses while one of the devices has no code.
  cl_int list_refusal = CL_SUCCESS;
  CLKILN_FIELDS(info, build, kernels, lists_built_devices_only, kernel_refusal, list_refusal)

  const KernelAnswers* kernel(std::string_view name) const;
  std::string log() const { return answer_to(build, CL_PROGRAM_BUILD_LOG).text(); }
};

}  // namespace clkiln
