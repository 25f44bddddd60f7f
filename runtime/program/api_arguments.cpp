#include "runtime/program/api_arguments.h"

#include <algorithm>
#include <set>
#include <span>

namespace clkiln {
namespace {

template <typename Element>
bool is_list(const Element* elements, cl_uint count) {
  return (elements == nullptr) == (count == 0) && std::count(elements, elements + count, nullptr) == 0;
}

bool has_empty_source(const Recipe& recipe) {
  const auto is_empty = [](const std::string& text) { return before_nul(text).empty(); };
  return recipe.step != Step::link && recipe.language == Language::opencl_c &&
         std::ranges::all_of(recipe.sources, is_empty);
}

}  // namespace

bool ApiArguments::repeats_a_device() const { return std::set(devices, devices + device_count).size() < device_count; }

cl_int call_driver(const Dispatch& cl, cl_program program, Step step, const ApiArguments& arguments) {
  const ApiArguments& a = arguments;
  if (step == Step::build)
    return cl.clBuildProgram(program, a.device_count, a.devices, a.options, a.callback, a.user_data);
  return cl.clCompileProgram(program, a.device_count, a.devices, a.options, a.header_count, a.headers, a.header_names,
                             a.callback, a.user_data);
}

std::optional<DeviceIds> devices_for(const ApiArguments& arguments, const ProgramState& state) {
  if (!is_list(arguments.devices, arguments.device_count) || !is_list(arguments.headers, arguments.header_count) ||
      !is_list(arguments.header_names, arguments.header_count) ||
      (arguments.callback == nullptr && arguments.user_data != nullptr) || state.codes().empty()) {
    return std::nullopt;
  }
  DeviceIds devices;
  for (cl_device_id named : std::span(arguments.devices, arguments.device_count)) {
    const auto* code = state.code_of(named);
    if (code == nullptr) return std::nullopt;
    if (std::ranges::count(devices, code->device) == 0) devices.push_back(code->device);
  }
  for (size_t i = 0; arguments.device_count == 0 && i < state.codes().size(); ++i)
    devices.push_back(state.codes()[i].device);
  return devices;
}

BuildRequest::Fields fields_for(Runtime& runtime, Recipe recipe, const ApiArguments& arguments, cl_context context,
                                const DeviceIds& devices, const DeviceIds& available) {
  recipe.null_options = arguments.options == nullptr;
  recipe.options = arguments.asked_options();
  recipe.folder = working_folder();
  recipe.layers_below = runtime.layers_below.fingerprint();
  recipe.some_devices = devices.size() < available.size();
  recipe.starts_elsewhere = arguments.device_count > 0 && arguments.devices[0] != available.at(0);
  for (cl_uint i = 0; i < arguments.header_count; ++i) {
    std::string text = ask(runtime.cl.clGetProgramInfo, CL_PROGRAM_SOURCE, arguments.headers[i]).bytes;
    if (text.ends_with('\0')) text.pop_back();
    recipe.headers.push_back({arguments.header_names[i], std::move(text)});
  }
  ApplicationStep call{.has_callback = arguments.callback != nullptr};
  if (arguments.repeats_a_device()) call.obstacle = "the call names a device twice";
  // Mesa 22 takes it for a program from a binary, builds nothing, and ends the process if asked for the result.
  if (has_empty_source(recipe)) call.obstacle = "its source is empty";
  Devices identified = runtime.identities.identify(devices);
  if (call.has_callback && identified.at(0).driver->row->untried)
    call.obstacle = "only this driver knows on which thread it calls back";
  return {.recipe = std::move(recipe),
          .context = context,
          .devices = std::move(identified),
          .named = {arguments.devices, arguments.devices + arguments.device_count},
          .headers = {arguments.headers, arguments.headers + arguments.header_count},
          .purpose = std::move(call)};
}

}  // namespace clkiln
