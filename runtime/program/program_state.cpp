#include "runtime/program/program_state.h"

#include <algorithm>
#include <deque>

#include "runtime/drivers/asking.h"
#include "runtime/model/options.h"

namespace clkiln {
namespace {

/// After a failure on one device, some drivers give no binary for the others either.
bool withholds_all_binaries(const Dispatch& cl, cl_program program, const DeviceIds& devices) {
  const auto has_failed = [&](cl_device_id device) { return build_status(cl, program, device) == CL_BUILD_ERROR; };
  return std::ranges::any_of(devices, has_failed) &&
         std::ranges::all_of(binaries_of(cl, program, devices), &std::string::empty);
}

}  // namespace

ProgramState::ProgramState(const Dispatch& cl, cl_program handle, const DeviceIds& devices)
    : cl_(&cl), handle_(handle), real_(borrowed(handle)), holder_(real_) {
  for (cl_device_id device : devices) codes_.push_back({device, real_});
}

const DeviceCode* ProgramState::code_of(cl_device_id device) const {
  while (device != nullptr) {
    const auto found = std::ranges::find(codes_, device, &DeviceCode::device);
    if (found != codes_.end()) return &*found;
    device = ask(cl_->clGetDeviceInfo, CL_DEVICE_PARENT_DEVICE, device).as<cl_device_id>();
  }
  return nullptr;
}

DeviceIds ProgramState::devices() const {
  DeviceIds devices;
  for (const DeviceCode& code : codes_) devices.push_back(code.device);
  return devices;
}

const Entry* ProgramState::record() const {
  const auto found = std::ranges::find_if(codes_, [](const DeviceCode& code) { return code.record != nullptr; });
  return found == codes_.end() ? nullptr : found->record.get();
}

LateCode* ProgramState::late_code() const {
  const auto found = std::ranges::find_if(codes_, [](const DeviceCode& code) { return code.late_code != nullptr; });
  return found == codes_.end() ? nullptr : found->late_code.get();
}

cl_int ProgramState::list_refusal() const {
  const bool may_refuse =
      kernel_refusal() != CL_SUCCESS || (loaded_ && std::ranges::count(codes_, nullptr, &DeviceCode::record) > 0);
  return may_refuse ? record()->answers.list_refusal : CL_SUCCESS;
}

bool ProgramState::promises_kernel(std::string_view name) const {
  if (!loaded_) return false;
  const ProgramAnswers& answers = record()->answers;
  return name.empty() ? !answers.kernels.empty() : answers.kernel(name) != nullptr;
}

std::string_view ProgramState::binary_of(const DeviceCode& code, std::string& room) const {
  if (code.unchanged) return code.unchanged->bytes();
  if (is_changed()) return {};
  if (code.full) return code.full->bytes();
  if (code.earlier_binary) return *code.earlier_binary;
  if (!loaded_) {
    room = binaries_of(*cl_, code.holder.get(), {code.device}).at(0);
    return room;
  }
  const Entry* own = code.record.get();
  if (own == nullptr && row_->rebuilds.lists_binary_for_all) own = record();
  if (own == nullptr) return {};
  if (code.recipe) room = row_->binaries->unmended(own->binary, *code.recipe);
  return room.empty() ? own->binary : room;
}

cl_int ProgramState::binaries(const Query& query) const {
  if (row_->rebuilds.remembers_failure && withholds_all_binaries(*cl_, real_.get(), devices()))
    return query.forward(cl_->clGetProgramInfo, real_.get());
  const auto lacks_others = [](const DeviceCode& code) {
    return code.full && code.full->stored().answers.lists_built_devices_only;
  };
  const bool lists_all =
      is_changed() || row_->rebuilds.lists_binary_for_all ||
      !(loaded_ ? record()->answers.lists_built_devices_only : std::ranges::any_of(codes_, lacks_others));
  std::vector<std::string_view> listed;
  std::deque<std::string> rooms;
  const DeviceIds present = row_->rebuilds.drops_other_devices
                                ? ask(cl_->clGetProgramInfo, CL_PROGRAM_DEVICES, holder()).array<cl_device_id>()
                                : devices();
  for (cl_device_id device : present) {
    const DeviceCode& code = *code_of(device);
    if (lists_all || code.record || code.full) listed.push_back(binary_of(code, rooms.emplace_back()));
  }
  if (query.name == CL_PROGRAM_BINARY_SIZES) {
    Answer sizes;
    for (const std::string_view binary : listed) sizes.bytes += Answer::of(binary.size()).bytes;
    return query.reply(sizes);
  }
  const size_t size = listed.size() * sizeof(char*);
  if (query.value != nullptr && query.size < size) return CL_INVALID_VALUE;
  for (size_t i = 0; query.value != nullptr && i < listed.size(); ++i) {
    if (char* target = static_cast<char**>(query.value)[i]) listed[i].copy(target, listed[i].size());
  }
  if (query.size_returned != nullptr) *query.size_returned = size;
  return CL_SUCCESS;
}

cl_int ProgramState::program_info(const Query& query) const {
  const Entry* first = record();
  if (const Answer* recorded = first != nullptr ? find_answer(first->answers.info, query.name) : nullptr)
    return query.reply(*recorded);
  switch (query.name) {
    case CL_PROGRAM_NUM_DEVICES:
    case CL_PROGRAM_DEVICES:
      return query.forward(cl_->clGetProgramInfo, row_->rebuilds.drops_other_devices ? holder() : real_.get());
    case CL_PROGRAM_CONTEXT:
    case CL_PROGRAM_SOURCE:
    case CL_PROGRAM_IL:
      return query.forward(cl_->clGetProgramInfo, real_.get());
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES: {
      const auto has_other_binary = [](const DeviceCode& code) { return code.earlier_binary || code.full; };
      if (loaded_ || is_changed() || std::ranges::any_of(codes_, has_other_binary)) return binaries(query);
      return query.forward(cl_->clGetProgramInfo, holder());
    }
    default:
      return query.forward(cl_->clGetProgramInfo, holder());
  }
}

bool ProgramState::is_changed() const {
  return std::ranges::any_of(codes_, [](const DeviceCode& code) { return code.unchanged != nullptr; });
}

void ProgramState::remember_origins(Runtime& runtime, const Query& query) const noexcept {
  try {
    const auto has_key = [](const DeviceCode& code) { return !code.key.empty(); };
    if (is_changed() || std::ranges::none_of(codes_, has_key)) return;
    const auto info = [this](cl_uint name, size_t size, void* value, size_t* returned) {
      return program_info({name, size, value, returned});
    };
    const auto sizes = ask(info, CL_PROGRAM_BINARY_SIZES).array<size_t>();
    for (size_t i = 0; sizes.size() == codes_.size() && i < std::min(sizes.size(), query.size / sizeof(char*)); ++i) {
      if (const char* binary = static_cast<char**>(query.value)[i])
        remember_origin(runtime, {binary, sizes[i]}, codes_[i].key);
    }
  } catch (const std::exception&) {
    return;  // an edit then says that it cannot reach this binary
  }
}

cl_int ProgramState::build_info(cl_device_id device, const Query& query) const {
  const bool dropped = row_->rebuilds.drops_other_devices && !loaded_ &&
                       ask(cl_->clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, holder(), device).code != CL_SUCCESS;
  const DeviceCode* code = dropped ? nullptr : code_of(device);
  if (const Answer* answer = code != nullptr ? find_answer(code->answers, query.name) : nullptr)
    return query.reply(*answer);
  cl_program speaker = loaded_ && !row_->rebuilds.drops_other_devices ? handle_ : holder();
  // A binary that the application has saved and loaded can remember the options that the driver saw.
  if (query.name == CL_PROGRAM_BUILD_OPTIONS) {
    const Answer options = ask(cl_->clGetProgramBuildInfo, query.name, speaker, device);
    if (contains(options.bytes, hidden_macro_option))
      return query.reply(Answer::of_text(without_hidden_macro(options.text())));
  }
  return query.forward(cl_->clGetProgramBuildInfo, speaker, device);
}

}  // namespace clkiln
