#include "tools/lib/checks/observations.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/drivers/asking.h"
#include "runtime/drivers/driver_list.h"
#include "runtime/support/byte_reader.h"
#include "runtime/support/elf_file.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/system.h"
#include "tools/lib/checks/driver_notes.h"

namespace clkiln {
namespace {

constexpr cl_uint kernel_code_query = 0x407d;  // CL_KERNEL_BINARY_PROGRAM_INTEL

bool is_at_least(const Dispatch& cl, cl_device_id device, std::string_view version) {
  return ask(cl.clGetDeviceInfo, CL_DEVICE_VERSION, device).text() >= version;
}

bool is_present(const Dispatch& cl, cl_device_id device) {
  return ask(cl.clGetDeviceInfo, CL_DEVICE_AVAILABLE, device).as<cl_bool>() != CL_FALSE;
}

/// For a device that has no queue.
std::string code_in_binary(const Dispatch& cl, cl_kernel kernel, cl_device_id device) {
  auto* program = ask(cl.clGetKernelInfo, CL_KERNEL_PROGRAM, kernel).as<cl_program>();
  const std::string binary = binaries_of(cl, program, {device}).at(0);
  const ElfFile file = is_elf(binary) ? read_elf(binary) : ElfFile();
  return file.find(".text") != nullptr ? file.find(".text")->bytes : "";
}

/// Returns the image, if the kernel takes one.
OwnedMemory set_further_arguments(const Dispatch& cl, cl_kernel kernel, cl_context context, size_t local,
                                  bool fills_image) {
  const std::string name = ask(cl.clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, kernel).text();
  if (name == "tiled") {
    const struct {
      cl_int offset;
      cl_float scale;
    } parameters{3, 2};
    cl.clSetKernelArg(kernel, 1, local * sizeof(cl_int), nullptr);
    cl.clSetKernelArg(kernel, 2, sizeof parameters, &parameters);
  }
  if (name != "sampled") return {};
  std::array<cl_uchar, 64> pixels{};
  std::iota(pixels.begin(), pixels.end(), 1);
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
  cl_mem image = cl.clCreateImage(context, fills_image ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_ONLY, &format, &shape,
                                  fills_image ? pixels.data() : nullptr, nullptr);
  if (image != nullptr) cl.clSetKernelArg(kernel, 1, sizeof(cl_mem), &image);
  return {cl, image};
}

}  // namespace

std::string shown(const Answer& answer) {
  if (answer.code != CL_SUCCESS) return fmt::format("error {}", answer.code);
  const bool text = answer.bytes.size() == answer.text().size() + 1;
  return text ? printable(answer.text()) : hex(answer.bytes);
}

std::string program_queries(const Dispatch& cl, cl_program program, const DeviceIds& devices, bool sort_kernels) {
  // For an absent device, AMD's driver crashes when anything but an executable is asked for its kernels.
  const bool may_list = std::ranges::any_of(devices, [&](cl_device_id device) {
    const auto info = [&](cl_uint name) { return ask(cl.clGetProgramBuildInfo, name, program, device).as<cl_uint>(); };
    return is_present(cl, device) || (info(CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS &&
                                      info(CL_PROGRAM_BINARY_TYPE) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  });
  std::string text;
  for (const cl_uint name : {CL_PROGRAM_REFERENCE_COUNT, CL_PROGRAM_NUM_DEVICES, CL_PROGRAM_SOURCE, CL_PROGRAM_IL,
                             CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT}) {
    if (!may_list && (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES)) continue;
    std::string answer = shown(ask(cl.clGetProgramInfo, name, program));
    if (sort_kernels && name == CL_PROGRAM_KERNEL_NAMES) {
      Strings names = split(answer, ";");
      std::ranges::sort(names);
      answer = join(names, ";");
    }
    text += fmt::format("program {:x} {}\n", name, answer);
  }
  for (cl_device_id device : devices) {
    for (cl_uint name = CL_PROGRAM_BUILD_STATUS; name <= CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE; ++name)
      text += fmt::format("build {:x} {}\n", name, shown(ask(cl.clGetProgramBuildInfo, name, program, device)));
  }
  return text;
}

std::string kernel_queries(const Dispatch& cl, cl_kernel kernel, cl_program owner, cl_device_id device) {
  std::string text =
      fmt::format("owner {}\n", ask(cl.clGetKernelInfo, CL_KERNEL_PROGRAM, kernel).as<cl_program>() == owner);
  for (const cl_uint name :
       {CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, CL_KERNEL_REFERENCE_COUNT, CL_KERNEL_ATTRIBUTES}) {
    text += fmt::format("kernel {:x} {}\n", name, shown(ask(cl.clGetKernelInfo, name, kernel)));
  }
  for (cl_uint index = 0; index <= ask(cl.clGetKernelInfo, CL_KERNEL_NUM_ARGS, kernel).as<cl_uint>(); ++index) {
    for (cl_uint name = CL_KERNEL_ARG_ADDRESS_QUALIFIER; name <= CL_KERNEL_ARG_NAME; ++name)
      text += fmt::format("argument {} {:x} {}\n", index, name, shown(ask(cl.clGetKernelArgInfo, name, kernel, index)));
  }
  for (cl_uint name = CL_KERNEL_WORK_GROUP_SIZE; name <= CL_KERNEL_PRIVATE_MEM_SIZE; ++name)
    text += fmt::format("work-group {:x} {}\n", name, shown(ask(cl.clGetKernelWorkGroupInfo, name, kernel, device)));
  if (!is_at_least(cl, device, "OpenCL 2.1") ||
      ask(cl.clGetDeviceInfo, CL_DEVICE_MAX_NUM_SUB_GROUPS, device).as<cl_uint>() == 0)
    return text;
  for (const cl_uint name : {CL_KERNEL_MAX_NUM_SUB_GROUPS, CL_KERNEL_COMPILE_NUM_SUB_GROUPS}) {
    size_t count = 0;
    const cl_int code = cl.clGetKernelSubGroupInfo(kernel, device, name, 0, nullptr, sizeof count, &count, nullptr);
    text += fmt::format("sub-group {:x} {} {}\n", name, code, count);
  }
  return text;
}

std::string launch(const Dispatch& cl, cl_kernel kernel, cl_device_id device, size_t global, size_t local) {
  const auto with_code = [](const std::string& text, const std::string& code) {
    return text + (code.empty() ? "" : "code " + digest(code).substr(0, 16) + "\n");
  };
  if (!is_present(cl, device)) return with_code("result none\n", code_in_binary(cl, kernel, device));
  // Intel's GPU driver does not check this, and reads past an array.
  auto* program = ask(cl.clGetKernelInfo, CL_KERNEL_PROGRAM, kernel).as<cl_program>();
  if (ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, program, device).code == CL_INVALID_DEVICE)
    return "not a device of the program\n";
  auto* context = ask(cl.clGetKernelInfo, CL_KERNEL_CONTEXT, kernel).as<cl_context>();
  const std::string untouched(64 * sizeof(cl_int), '\xff');
  std::string output = untouched;
  const OwnedQueue queue(cl, cl.clCreateCommandQueue(context, device, 0, nullptr));
  const OwnedMemory buffer(cl, cl.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, output.size(), output.data(), nullptr));
  cl_mem argument = buffer.get();
  cl.clSetKernelArg(kernel, 0, sizeof(cl_mem), &argument);
  const std::string machine_code = ask(cl.clGetKernelInfo, kernel_code_query, kernel).bytes;
  // Nothing is copied to or from a stand-in GPU. With two, the driver's kernels for that use memory that has been
  // freed.
  const bool is_noise = !machine_code.empty() && stands_in_for_gpu(environment());
  const OwnedMemory image = set_further_arguments(cl, kernel, context, local, !is_noise);
  const cl_int code = cl.clEnqueueNDRangeKernel(queue.get(), kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr);
  if (code == CL_SUCCESS && !is_noise)
    cl.clEnqueueReadBuffer(queue.get(), argument, CL_TRUE, 0, output.size(), output.data(), 0, nullptr, nullptr);
  cl.clFinish(queue.get());
  // A later clone would use the released buffer, and on Intel's GPU driver of 2022 even the address of `argument`.
  cl.clSetKernelArg(kernel, 0, sizeof(cl_mem), nullptr);
  if (code != CL_SUCCESS) return fmt::format("launch error {}\n", code);
  if (is_noise) return with_code("result none\n", machine_code);
  const bool wrote_more = output.substr(sizeof(cl_int)) != untouched.substr(sizeof(cl_int));
  const std::string others = wrote_more ? " and " + digest(output).substr(0, 16) : "";
  return with_code(fmt::format("result {}{}\n", value_at<cl_int>(output, 0), others), machine_code);
}

}  // namespace clkiln
