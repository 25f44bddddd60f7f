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
  const auto program = layer->program_as_it_is(handle);
  const cl_int code = layer->next.clRetainProgram(handle);
  if (program && code == CL_SUCCESS) layer->programs.retain(handle);
  return code;
}

[[gnu::noinline]] Ending follow_step(cl_program handle, Step step, const ApiArguments& arguments) {
  auto program = layer->program_for(handle);
  if (!program) return {.is_plain = true, .program = handle};
  if (layer->instruments) layer->instruments->before_step();
  if (arguments.callback != nullptr && program->may_go_on_in_background())
    return layer->background.take(std::move(program), step, arguments);
  return program->build(step, arguments);
}

void call_back(const Delivery& delivery, const BackgroundSteps::Callback& callback) {
  if (!delivery.is_due) return;
  if (delivery.on_other_thread && layer->background.call_back(callback, *delivery.on_other_thread)) return;
  callback.function(callback.program, callback.user_data);
}

cl_int take_step(cl_program handle, Step step, const ApiArguments& arguments) {
  const Ending ending = follow_step(handle, step, arguments);
  if (ending.is_plain) return call_driver(layer->next, ending.program, step, arguments);
  call_back(ending.delivery, {arguments.callback, handle, arguments.user_data});
  return ending.code;
}

cl_int CL_API_CALL build(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                         BuildCallback callback, void* data) {
  return take_step(handle, Step::build, {count, devices, options, callback, data});
}

cl_int CL_API_CALL compile(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                           cl_uint header_count, const cl_program* headers, const char** names, BuildCallback callback,
                           void* data) {
  return take_step(handle, Step::compile, {count, devices, options, callback, data, header_count, headers, names});
}

/// `reported` gets a reference to the program that a failed link has only called back with.
[[gnu::noinline]] Ending follow_link(cl_context context, const ApiArguments& arguments,
                                     std::span<const cl_program> handles, cl_program& reported) {
  try {
    std::vector<std::shared_ptr<Program>> inputs;
    for (cl_program handle : handles) inputs.push_back(layer->program_for(handle));
    const bool followed = std::ranges::count(inputs, nullptr) == 0;
    std::optional<BuildResult> linked = followed ? link(layer->runtime, context, arguments, inputs) : std::nullopt;
    if (!linked) return {.is_plain = true};
    if (linked->made)
      layer->programs.add(linked->made.get(), std::make_shared<Program>(layer->runtime, context, *linked, arguments));
    cl_program handle = linked->made.release();
    const BuildCosts& costs = linked->devices[0].driver->row->costs;
    const Delivery delivery = linked->callback.hand_over(arguments.callback, handle, arguments.user_data, costs);
    if (handle == nullptr) reported = linked->callback.take_program().release();
    return {.code = linked->code, .delivery = delivery, .program = handle};
  } catch (const std::exception& trouble) {
    layer->runtime.note_trouble(trouble, Step::link);
    return {.is_plain = true};
  }
}

/// Puts the program that holds its code in the place of each input.
[[gnu::noinline]] void find_holders(std::span<cl_program> inputs) {
  for (cl_program& handle : inputs) {
    if (const auto program = layer->program_for(handle)) handle = program->state()->holder();
  }
}

cl_program CL_API_CALL link_programs(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const char* options, cl_uint input_count, const cl_program* handles,
                                     BuildCallback callback, void* data, cl_int* code) {
  const std::span inputs(handles, handles != nullptr ? input_count : 0);
  cl_program reported = nullptr;
  const Ending ending = follow_link(context, {count, devices, options, callback, data}, inputs, reported);
  if (ending.is_plain) {
    // No destructor may stand between the application and its callback, which the driver is now to call.
    auto* holders = inputs.empty() ? nullptr : static_cast<cl_program*>(std::malloc(inputs.size_bytes()));
    if (holders != nullptr) find_holders({holders, std::ranges::copy(inputs, holders).out});
    cl_program result = layer->next.clLinkProgram(context, count, devices, options, input_count,
                                                  holders != nullptr ? holders : handles, callback, data, code);
    std::free(static_cast<void*>(holders));
    return result;
  }
  call_back(ending.delivery, {callback, ending.program != nullptr ? ending.program : reported, data});
  if (reported != nullptr && !layer->background.puts_off_release(reported)) layer->next.clReleaseProgram(reported);
  if (code != nullptr) *code = ending.code;
  return ending.program;
}

cl_int CL_API_CALL set_constant(cl_program handle, cl_uint id, size_t size, const void* value) {
  const auto program = layer->program_for(handle);
  const auto plain = [&] { return layer->next.clSetProgramSpecializationConstant(handle, id, size, value); };
  if (!program) return plain();
  // A constant that we have not noted would be missing from the key.
  const auto leave_to_driver = [&] {
    program->give_up();
    return plain();
  };
  return guarded([&] { return program->set_constant(id, size, value); }, leave_to_driver);
}

cl_int CL_API_CALL info(cl_program handle, cl_program_info name, size_t size, void* value, size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto program = layer->program_for(handle);
  if (!program) return query.forward(layer->next.clGetProgramInfo, handle);
  const bool about_handle = name == CL_PROGRAM_SOURCE || name == CL_PROGRAM_IL || name == CL_PROGRAM_REFERENCE_COUNT;
  return guarded(
      [&] { return program->info(query); },
      [&] { return query.forward(layer->next.clGetProgramInfo, about_handle ? handle : program->state()->holder()); });
}

cl_int CL_API_CALL build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t size,
                              void* value, size_t* size_returned) {
  const Query query{name, size, value, size_returned};
  const auto program = name == CL_PROGRAM_BUILD_STATUS ? layer->program_as_it_is(handle) : layer->program_for(handle);
  if (!program) return query.forward(layer->next.clGetProgramBuildInfo, handle, device);
  return guarded([&] { return program->build_info(device, query); },
                 [&] { return query.forward(layer->next.clGetProgramBuildInfo, program->state()->holder(), device); });
}

}  // namespace

cl_int CL_API_CALL release_program(cl_program handle) {
  if (layer->program_as_it_is(handle)) {
    if (layer->programs.row_of(handle).references == 1 && layer->background.puts_off_release(handle)) return CL_SUCCESS;
    layer->programs.release(handle);
  }
  return layer->next.clReleaseProgram(handle);
}

cl_program follow_il(cl_program handle, cl_context context, const void* il, size_t size) noexcept {
  return follow(handle, context, Language::il,
                [&] { return Strings{std::string(static_cast<const char*>(il), size)}; });
}

void route_programs(Dispatch& table) {
  table.clCreateProgramWithSource = create_with_source;
  table.clCreateProgramWithIL = create_with_il;
  table.clCreateProgramWithBinary = create_with_binary;
  table.clRetainProgram = retain;
  table.clReleaseProgram = release_program;
  table.clBuildProgram = build;
  table.clCompileProgram = compile;
  table.clLinkProgram = link_programs;
  table.clSetProgramSpecializationConstant = set_constant;
  table.clGetProgramInfo = info;
  table.clGetProgramBuildInfo = build_info;
}

}  // namespace clkiln
