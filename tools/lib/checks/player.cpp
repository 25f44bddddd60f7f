#include "tools/lib/checks/player.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "runtime/compiler_interface/driver_compiler.h"
#include "runtime/drivers/asking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/model/answers.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/checks/command_words.h"
#include "tools/lib/checks/observations.h"
#include "tools/lib/machine/loader.h"

namespace clkiln {
namespace {

using namespace script_words;

bool has_executable(const Dispatch& cl, cl_program program, cl_device_id device) {
  const auto type = ask(cl.clGetProgramBuildInfo, CL_PROGRAM_BINARY_TYPE, program, device).as<cl_program_binary_type>();
  return build_status(cl, program, device) == CL_BUILD_SUCCESS && type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

struct Heard {
  const Dispatch& cl;
  cl_device_id device;
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> calls = 0;
  cl_program program = nullptr;
  std::string status;
  std::string thread;
};

std::string blocked_signals() {
  const SignalMask mask = SignalMask::of_this_thread();
  std::string numbers;
  for (const int signal : {SIGINT, SIGBUS, SIGUSR1, SIGSEGV, SIGSYS}) {
    if (mask.blocks(signal)) numbers += fmt::format(" {}", signal);
  }
  return numbers.empty() ? " none" : numbers;
}

void CL_CALLBACK hear(cl_program program, void* data) {
  auto& heard = *static_cast<Heard*>(data);
  heard.program = program;
  if (program != nullptr)
    heard.status = shown(ask(heard.cl.clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, program, heard.device));
  heard.thread =
      fmt::format("on {} thread, which blocks{}\n",
                  std::this_thread::get_id() == heard.caller ? "the caller's" : "another", blocked_signals());
  ++heard.calls;
}

}  // namespace

Player::Player(const Dispatch& cl, DeviceIds devices) : loader_(cl), cl_(cl), all_devices_(std::move(devices)) {
  start_over(all_devices_);
}

Player::HeldProgram& Player::program(const std::string& name) {
  HeldProgram& held = programs_[name];
  const auto keeps_it = [&](const auto& row) { return row.second.references > 0 && row.second.owner == held.handle; };
  if (held.references == 0 && std::ranges::none_of(kernels_, keeps_it)) held.handle = nullptr;
  if (held.handle == nullptr) throw Absent();
  return held;
}

Player::HeldKernel& Player::kernel(const std::string& name) {
  if (kernels_[name].references == 0) throw Absent();
  return kernels_[name];
}

std::string Player::keep(const std::string& name, cl_program handle) {
  std::erase_if(programs_, [&](const auto& row) { return row.second.handle == handle; });  // an address used again
  programs_[name] = {handle, handle != nullptr ? 1 : 0};
  return handle != nullptr ? "" : "no program\n";
}

std::string Player::keep(const std::string& name, cl_kernel handle, cl_program owner, cl_int code) {
  if (handle == nullptr) return fmt::format("no kernel {}\n", code);
  for (HeldKernel& old = kernels_[name]; old.references > 0; --old.references) cl_.clReleaseKernel(old.handle);
  kernels_[name] = {handle, owner, 1};
  return {};
}

std::string Player::start_over(DeviceIds devices) {
  for (auto& [name, held] : std::exchange(kernels_, {})) {
    for (int i = 0; i < held.references; ++i) cl_.clReleaseKernel(held.handle);
  }
  for (auto& [name, held] : std::exchange(programs_, {})) {
    for (int i = 0; i < held.references; ++i) cl_.clReleaseProgram(held.handle);
  }
  // Making a context is slow on a GPU.
  if (devices != devices_) {
    if (context_ != nullptr) cl_.clReleaseContext(context_);
    context_ = make_context(cl_, devices).release();
  }
  devices_ = std::move(devices);
  listed_.clear();
  with_callback_ = false;
  shows_code_ = true;
  cl_ = loader_;
  return {};
}

std::string Player::split_device(size_t count) {
  const std::array<cl_device_partition_property, 3> one_core_each{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  DeviceIds parts(ask(cl_.clGetDeviceInfo, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, all_devices_[0]).as<cl_uint>());
  if (parts.size() < std::max<size_t>(count, 2) ||
      cl_.clCreateSubDevices(all_devices_[0], one_core_each.data(), parts.size(), parts.data(), nullptr) != CL_SUCCESS)
    throw Absent();
  parts.resize(count);
  return start_over(parts);
}

void* Player::address_of(const char* function) const {
  auto* platform = ask(cl_.clGetDeviceInfo, CL_DEVICE_PLATFORM, devices_[0]).as<cl_platform_id>();
  return cl_.clGetExtensionFunctionAddressForPlatform(platform, function);
}

std::string Player::take_functions_by_address() {
  std::string text;
#define CLKILN_TAKE(name)                                     \
  if (void* address = address_of(#name)) {                    \
    cl_.name = reinterpret_cast<decltype(cl_.name)>(address); \
    text += #name "\n";                                       \
  }
  CLKILN_LOADER_FUNCTIONS(CLKILN_TAKE)
#undef CLKILN_TAKE
  return text;
}

std::string Player::step(const StepCall& call, const cl_program& subject) const {
  Heard heard{cl_, first_device()};
  const bool is_new = subject == nullptr;
  const auto references_of = [&](cl_program handle) {
    return ask(cl_.clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT, handle).as<cl_uint>();
  };
  std::map<cl_program, cl_uint> before;
  for (const auto& [name, held] : programs_) {
    if (held.references > 0) before[held.handle] = references_of(held.handle);
  }
  const cl_int code = call(listed_.size(), listed_.empty() ? nullptr : listed_.data(), with_callback_ ? hear : nullptr,
                           with_callback_ ? &heard : nullptr);
  while (with_callback_ && code == CL_SUCCESS && heard.calls == 0) std::this_thread::sleep_for(1ms);
  // A driver's own thread may hold the programs a moment longer.
  if (is_new && subject != nullptr) before[subject] = 1;
  for (const auto& [handle, count] : before) {
    for (int waits = 0; waits < 1000 && references_of(handle) > count; ++waits) std::this_thread::sleep_for(200us);
  }
  if (!with_callback_) return code_line(code);
  return code_line(code) +
         fmt::format("callbacks {} own {} status {}\n", heard.calls.load(), heard.program == subject, heard.status) +
         heard.thread;
}

cl_program Player::from_source(const Strings& texts) const {
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return cl_.clCreateProgramWithSource(context_, pointers.size(), pointers.data(), nullptr, nullptr);
}

std::string Player::compile(Words words) {
  cl_program subject = program(words[0]).handle;
  std::vector<const char*> names;
  std::vector<cl_program> headers;
  for (size_t i = 2; i + 1 < words.size(); i += 2) {
    names.push_back(words[i].c_str());
    headers.push_back(from_source({words[i + 1]}));
  }
  std::string text = step(
      [&](auto count, auto list, auto callback, auto data) {
        return cl_.clCompileProgram(subject, count, list, options_of(words[1]), names.size(), headers.data(),
                                    names.data(), callback, data);
      },
      subject);
  for (cl_program header : headers) cl_.clReleaseProgram(header);
  return text;
}

std::string Player::link(Words words) {
  std::vector<cl_program> inputs;
  for (size_t i = 2; i < words.size(); ++i) inputs.push_back(program(words[i]).handle);
  cl_program linked = nullptr;
  const std::string text = step(
      [&](auto count, auto list, auto callback, auto data) {
        cl_int code = CL_SUCCESS;
        linked = cl_.clLinkProgram(context_, count, list, options_of(words[1]), inputs.size(), inputs.data(), callback,
                                   data, &code);
        return code;
      },
      linked);
  return text + keep(words[0], linked);
}

std::string Player::save(Words words) {
  const Strings binaries = binaries_of(cl_, program(words[0]).handle, devices_);
  std::string text = "binaries";
  for (const std::string& binary : binaries) text += binary.empty() ? " none" : is_lean(binary) ? " lean" : " some";
  return text + "\n" + write_file(words[1], binaries.at(0));
}

std::string Player::code_of(cl_program program) const {
  if (!has_executable(cl_, program, first_device())) return "no code\n";
  std::string text;
  for (const auto& [name, bytes] : comparable_parts(binaries_of(cl_, program, {first_device()}).at(0))) {
    if (matches_any({"*.bc", "*.ocl.ir"}, name)) continue;  // bitcode holds a name that differs for each build
    text += fmt::format("code of {} {}\n", name, digest(bytes).substr(0, 16));
  }
  return text;
}

std::string Player::load(Words words) {
  const std::string binary = read_file_if_present(local_path(words[1])).value_or("");
  if (binary.empty()) throw Absent();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  return keep(words[0], cl_.clCreateProgramWithBinary(context_, 1, devices_.data(), &size, &bytes, nullptr, nullptr));
}

std::string Player::all_kernels(cl_program program) const {
  std::vector<cl_kernel> all(64);
  cl_uint count = 0;
  const cl_int code = cl_.clCreateKernelsInProgram(program, all.size(), all.data(), &count);
  std::string text = fmt::format("all kernels {} references {}\n", code,
                                 shown(ask(cl_.clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT, program)));
  Strings kernels;
  for (cl_uint i = 0; code == CL_SUCCESS && i < count; ++i) {
    kernels.push_back(kernel_queries(cl_, all[i], program, first_device()));
    cl_.clReleaseKernel(all[i]);
  }
  if (any_order_) std::ranges::sort(kernels);
  return text + join(kernels, "");
}

std::string Player::launch_and_settle(cl_kernel kernel, cl_device_id device, size_t global, size_t local) const {
  const auto references = [&] { return ask(cl_.clGetKernelInfo, CL_KERNEL_REFERENCE_COUNT, kernel).as<cl_uint>(); };
  const cl_uint before = references();
  std::string text = launch(cl_, kernel, device, global, local);
  if (!shows_code_) text.resize(text.find('\n') + 1);
  // A driver's own thread may hold the kernel a moment longer, and a rebuild would then be refused.
  for (int waits = 0; waits < 5000 && references() > before; ++waits) std::this_thread::sleep_for(200us);
  return text;
}

std::string Player::run_on(cl_device_id device, cl_program program, const char* name, size_t global,
                           size_t local) const {
  cl_int code = CL_SUCCESS;
  const OwnedKernel kernel(cl_, cl_.clCreateKernel(program, name, &code));
  return kernel ? launch_and_settle(kernel.get(), device, global, local) : fmt::format("no kernel {}\n", code);
}

std::string Player::run(cl_program program, size_t global, size_t local) const {
  return run_on(first_device(), program, "k", global, local);
}

std::string Player::run_everywhere(cl_program program) const {
  std::string text;
  for (cl_device_id device : devices_) {
    if (!has_executable(cl_, program, device)) continue;
    const Strings names = kernel_names(cl_, program);
    for (const char* name : {"k", "tiled", "sampled"}) {
      if (std::ranges::count(names, name) == 0) continue;
      const bool is_plain = name == std::string_view("k");
      text += is_plain ? run_on(device, program, name, 1, 1) : run_on(device, program, name, 16, 4);
    }
  }
  return text;
}

std::string Player::run_binaries(cl_program program) const {
  std::string text;
  for (cl_device_id device : devices_) {
    const std::string binary = has_executable(cl_, program, device) ? binaries_of(cl_, program, {device}).at(0) : "";
    const OwnedProgram loaded = binary.empty() ? OwnedProgram() : load_binaries(cl_, context_, {device}, {binary});
    text += binary.empty() ? "no binary\n" : is_lean(binary) ? "a lean binary\n" : "a binary\n";
    if (!loaded) continue;
    const cl_int code = cl_.clBuildProgram(loaded.get(), 1, &device, "", nullptr, nullptr);
    text += code == CL_SUCCESS ? run_on(device, loaded.get(), "k", 1, 1) : code_line(code);
  }
  return text;
}

std::string Player::build_at_once(Words words) {
  std::vector<cl_program> subjects;
  for (size_t i = 1; i < words.size(); ++i) subjects.push_back(program(words[i]).handle);
  Strings codes(subjects.size());
  {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < subjects.size(); ++i) {
      threads.emplace_back([&, i] {
        codes[i] = code_line(cl_.clBuildProgram(subjects[i], 0, nullptr, options_of(words[0]), nullptr, nullptr));
      });
    }
  }
  return join(codes, "");
}

std::string Player::result_of(const std::string& source, const std::string& options) const {
  const OwnedProgram program(cl_, from_source({source}));
  const cl_int code = cl_.clBuildProgram(program.get(), 0, nullptr, options_of(options), nullptr, nullptr);
  return code == CL_SUCCESS ? run(program.get()) : fmt::format("build error {}\n", code);
}

std::string Player::write_global(Words words) {
  using Write = cl_int(cl_command_queue, cl_program, const char*, cl_bool, size_t, size_t, const void*, cl_uint,
                       const cl_event*, cl_event*);
  using Find = cl_int(cl_device_id, cl_program, const char*, size_t*, void**);
  cl_program subject = program(words[0]).handle;
  std::string text;
  if (auto* find = reinterpret_cast<Find*>(address_of("clGetDeviceGlobalVariablePointerINTEL"))) {
    size_t size = 0;
    void* pointer = nullptr;
    const cl_int code = find(first_device(), subject, words[1].c_str(), &size, &pointer);
    text += fmt::format("global {} size {}\n", code, size);
  }
  if (auto* write = reinterpret_cast<Write*>(address_of("clEnqueueWriteGlobalVariableINTEL"))) {
    const cl_uint value = number(words, 2);
    cl_command_queue queue = cl_.clCreateCommandQueue(context_, first_device(), 0, nullptr);
    text += code_line(write(queue, subject, words[1].c_str(), CL_TRUE, sizeof value, 0, &value, 0, nullptr, nullptr));
    cl_.clReleaseCommandQueue(queue);
  }
  return text;
}

std::string Player::launch_together(Words words) {
  const OwnedQueue queue(cl_, cl_.clCreateCommandQueue(context_, first_device(), 0, nullptr));
  const OwnedMemory buffer(cl_, cl_.clCreateBuffer(context_, 0, 256, nullptr, nullptr));
  cl_mem argument = buffer.get();
  const size_t one = 1;
  std::string text;
  for (const std::string& name : words) {
    cl_kernel handle = kernel(name).handle;
    cl_.clSetKernelArg(handle, 0, sizeof(cl_mem), &argument);
    text += code_line(cl_.clEnqueueNDRangeKernel(queue.get(), handle, 1, nullptr, &one, &one, 0, nullptr, nullptr));
    cl_.clSetKernelArg(handle, 0, sizeof(cl_mem), nullptr);
  }
  return text + code_line(cl_.clFinish(queue.get()));
}

}  // namespace clkiln
