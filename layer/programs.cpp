// The entry points that take or make a program. One that we do not follow passes through untouched.
#include <algorithm>

#include "layer/layer.h"
#include "runtime/program/link.h"

namespace clkiln {
namespace {

template <typename Copy>
cl_program follow(cl_program handle, cl_context context, Language language, const Copy& sources) noexcept {
  if (handle == nullptr) return nullptr;
  guarded([&] {
    layer->programs.add(handle, std::make_shared<Program>(layer->runtime, handle, context,
                                                          Recipe{.language = language, .sources = sources()}));
    return CL_SUCCESS;
  });
  return handle;
}

cl_program CL_API_CALL create_with_source(cl_context context, cl_uint count, const char** strings, const size_t* sizes,
                                          cl_int* code) {
  return follow(
      layer->next.clCreateProgramWithSource(context, count, strings, sizes, code), context, Language::opencl_c, [&] {
        Strings sources;
        for (cl_uint i = 0; i < count; ++i) {
          if (strings[i] != nullptr)
            sources.emplace_back(strings[i], sizes != nullptr && sizes[i] > 0 ? sizes[i] : std::strlen(strings[i]));
        }
        return sources;
      });
}

cl_program CL_API_CALL create_with_il(cl_context context, const void* il, size_t size, cl_int* code) {
  return follow_il(layer->next.clCreateProgramWithIL(context, il, size, code), context, il, size);
}

cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                                          const size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                                          cl_int* code) {
  cl_program handle = layer->next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, code);
  return follow(handle, context, Language::binary, [&] {
    Strings sources;  // in the order of the program's devices
    for (cl_device_id device : ask(layer->next.clGetProgramInfo, CL_PROGRAM_DEVICES, handle).array<cl_device_id>()) {
      const size_t i = std::find(devices, devices + count, device) - devices;
      if (i < count && binaries[i] != nullptr)
        sources.emplace_back(reinterpret_cast<const char*>(binaries[i]), sizes[i]);
    }
    return sources;
  });
}

cl_int CL_API_CALL retain(cl_program handle) {
  const auto program = layer->program_for(handle);
  const cl_int code = layer->next.clRetainProgram(handle);
  if (program && code == CL_SUCCESS) layer->programs.retain(handle);
  return code;
}

cl_int CL_API_CALL release(cl_program handle) {
  if (layer->program_for(handle)) layer->programs.release(handle);
  return layer->next.clReleaseProgram(handle);
}

cl_int CL_API_CALL build(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                         BuildCallback callback, void* data) {
  const auto program = layer->program_for(handle);
  if (!program) return layer->next.clBuildProgram(handle, count, devices, options, callback, data);
  return guarded([&] { return program->build(Step::build, {count, devices, options, callback, data}); });
}

cl_int CL_API_CALL compile(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                           cl_uint header_count, const cl_program* headers, const char** names, BuildCallback callback,
                           void* data) {
  const auto program = layer->program_for(handle);
  if (!program)
    return layer->next.clCompileProgram(handle, count, devices, options, header_count, headers, names, callback, data);
  return guarded([&] {
    return program->build(Step::compile, {count, devices, options, callback, data, header_count, headers, names});
  });
}

cl_program CL_API_CALL link_programs(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const char* options, cl_uint input_count, const cl_program* handles,
                                     BuildCallback callback, void* data, cl_int* code_returned) {
  cl_program result = nullptr;
  const cl_int code = guarded([&] {
    std::vector<std::shared_ptr<Program>> inputs;
    std::vector<cl_program> holders;
    for (cl_uint i = 0; handles != nullptr && i < input_count; ++i) {
      cl_program handle = handles[i];
      inputs.push_back(layer->program_for(handle));
      holders.push_back(inputs.back() ? inputs.back()->state()->code() : handle);
    }
    const bool followed = std::count(inputs.begin(), inputs.end(), nullptr) == 0;
    const auto linked =
        followed ? link(layer->runtime, context, {count, devices, options, callback, data}, inputs) : std::nullopt;
    if (!linked) {
      cl_int answer = CL_SUCCESS;
      result = layer->next.clLinkProgram(context, count, devices, options, input_count,
                                         holders.empty() ? handles : holders.data(), callback, data, &answer);
      return answer;
    }
    if (linked->program) layer->programs.add(result = linked->program->handle(), linked->program);
    if (linked->notice.given) callback(result != nullptr ? result : linked->notice.program.get(), data);
    return linked->code;
  });
  if (code_returned != nullptr) *code_returned = code;
  return result;
}

cl_int CL_API_CALL set_constant(cl_program handle, cl_uint id, size_t size, const void* value) {
  const auto program = layer->program_for(handle);
  if (!program) return layer->next.clSetProgramSpecializationConstant(handle, id, size, value);
  return guarded([&] { return program->set_constant(id, size, value); });
}

cl_int CL_API_CALL info(cl_program handle, cl_program_info name, size_t size, void* value, size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto program = layer->program_for(handle);
  return program ? guarded([&] { return program->info(query); }) : query.forward(layer->next.clGetProgramInfo, handle);
}

cl_int CL_API_CALL build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t size,
                              void* value, size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto program = layer->program_for(handle);
  return program ? guarded([&] { return program->build_info(device, query); })
                 : query.forward(layer->next.clGetProgramBuildInfo, handle, device);
}

}  // namespace

cl_program follow_il(cl_program handle, cl_context context, const void* il, size_t size) noexcept {
  return follow(handle, context, Language::il,
                [&] { return Strings{std::string(static_cast<const char*>(il), size)}; });
}

void route_programs(Dispatch& table) {
  table.clCreateProgramWithSource = create_with_source;
  table.clCreateProgramWithIL = create_with_il;
  table.clCreateProgramWithBinary = create_with_binary;
  table.clRetainProgram = retain;
  table.clReleaseProgram = release;
  table.clBuildProgram = build;
  table.clCompileProgram = compile;
  table.clLinkProgram = link_programs;
  table.clSetProgramSpecializationConstant = set_constant;
  table.clGetProgramInfo = info;
  table.clGetProgramBuildInfo = build_info;
}

}  // namespace clkiln
