#include "runtime/support/opencl.h"

namespace clkiln {

cl_int Query::reply(const Answer& answer) const {
  if (answer.code != CL_SUCCESS) return answer.code;
  if (value != nullptr && size < answer.bytes.size()) return CL_INVALID_VALUE;
  if (value != nullptr) answer.bytes.copy(static_cast<char*>(value), size);
  if (size_returned != nullptr) *size_returned = answer.bytes.size();
  return CL_SUCCESS;
}

std::string describe_code(cl_int code) {
#define CLKILN_NAME(name) \
  case name:              \
    return fmt::format(#name " ({})", code)
  switch (code) {
    CLKILN_NAME(CL_SUCCESS);
    CLKILN_NAME(CL_DEVICE_NOT_FOUND);
    CLKILN_NAME(CL_DEVICE_NOT_AVAILABLE);
    CLKILN_NAME(CL_COMPILER_NOT_AVAILABLE);
    CLKILN_NAME(CL_OUT_OF_RESOURCES);
    CLKILN_NAME(CL_OUT_OF_HOST_MEMORY);
    CLKILN_NAME(CL_BUILD_PROGRAM_FAILURE);
    CLKILN_NAME(CL_COMPILE_PROGRAM_FAILURE);
    CLKILN_NAME(CL_LINKER_NOT_AVAILABLE);
    CLKILN_NAME(CL_LINK_PROGRAM_FAILURE);
    CLKILN_NAME(CL_INVALID_VALUE);
    CLKILN_NAME(CL_INVALID_DEVICE);
    CLKILN_NAME(CL_INVALID_CONTEXT);
    CLKILN_NAME(CL_INVALID_BINARY);
    CLKILN_NAME(CL_INVALID_BUILD_OPTIONS);
    CLKILN_NAME(CL_INVALID_PROGRAM);
    CLKILN_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    CLKILN_NAME(CL_INVALID_OPERATION);
    CLKILN_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CLKILN_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    CLKILN_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    CLKILN_NAME(CL_INVALID_BUFFER_SIZE);
    CLKILN_NAME(CL_INVALID_IMAGE_SIZE);
    CLKILN_NAME(CL_INVALID_ARG_SIZE);
    CLKILN_NAME(CL_INVALID_ARG_VALUE);
    CLKILN_NAME(CL_INVALID_WORK_GROUP_SIZE);
    CLKILN_NAME(CL_INVALID_WORK_ITEM_SIZE);
    CLKILN_NAME(CL_INVALID_COMPILER_OPTIONS);
    CLKILN_NAME(CL_INVALID_LINKER_OPTIONS);
    default:
      return fmt::format("OpenCL error {}", code);
  }
#undef CLKILN_NAME
}

}  // namespace clkiln
