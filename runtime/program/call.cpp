#include "runtime/program/call.h"

#include <algorithm>
#include <set>
#include <span>

namespace clkiln {
namespace {

template <typename Element>
bool is_list(const Element* elements, cl_uint count) {
  return (elements == nullptr) == (count == 0) && std::count(elements, elements + count, nullptr) == 0;
}

}  // namespace

bool Call::repeats_a_device() const { return std::set(devices, devices + device_count).size() < device_count; }

std::optional<DeviceIds> devices_for(const Call& call, const ProgramState& state) {
  if (!is_list(call.devices, call.device_count) || !is_list(call.headers, call.header_count) ||
      !is_list(call.header_names, call.header_count) || (call.callback == nullptr && call.user_data != nullptr) ||
      state.slots().empty()) {
    return std::nullopt;
  }
  DeviceIds devices;
  for (cl_device_id named : std::span(call.devices, call.device_count)) {
    const auto* slot = state.slot_of(named);
    if (slot == nullptr) return std::nullopt;
    if (std::ranges::count(devices, slot->device) == 0) devices.push_back(slot->device);
  }
  for (size_t i = 0; call.device_count == 0 && i < state.slots().size(); ++i)
    devices.push_back(state.slots()[i].device);
  return devices;
}

Order order_for(Runtime& runtime, Recipe recipe, const Call& call, cl_context context, const DeviceIds& devices,
                const DeviceIds& available) {
  recipe.null_options = call.options == nullptr;
  recipe.options = call.asked_options();
  recipe.folder = working_folder();
  recipe.some_devices = devices.size() < available.size();
  recipe.starts_elsewhere = call.device_count > 0 && call.devices[0] != available.at(0);
  for (cl_uint i = 0; i < call.header_count; ++i) {
    std::string text = ask(runtime.cl.clGetProgramInfo, CL_PROGRAM_SOURCE, call.headers[i]).bytes;
    if (text.ends_with('\0')) text.pop_back();
    recipe.headers.push_back({call.header_names[i], std::move(text)});
  }
  return {std::move(recipe),
          context,
          runtime.identities.identify(devices),
          {call.devices, call.devices + call.device_count},
          nullptr,
          {call.headers, call.headers + call.header_count},
          call.callback != nullptr};
}

}  // namespace clkiln
