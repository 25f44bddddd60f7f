// Stands in for NVIDIA's driver and its libnvidia-ml. It calls the real compiler libraries as driver 580 was seen to,
// and its launches do nothing. $CUDA_HOME is a folder: it adds a line to `log` there for each start and context, and
// the files `exclusive`, `architecture`, `hidden-option` and `assembler-option` change what it does.
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>
#include <mutex>

#include "runtime/model/intermediate.h"
#include "runtime/support/elf_file.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"
#include "tools/lib/binaries/nvidia/cubin.h"
#include "tools/lib/binaries/reading.h"

namespace clkiln::fake {
namespace {

Dispatch table;

std::string setting(const std::string& name) {
  return read_file_if_present(variable("CUDA_HOME") + "/" + name).value_or("");
}
void note(const std::string& what) {
  std::ofstream(variable("CUDA_HOME") + "/log", std::ios::app)
      << fmt::format("{} {}\n", what, name_of(real_path("/proc/self/exe")));
}
uintptr_t architecture() { return setting("architecture").empty() ? 90 : std::stoul(setting("architecture")); }

/// Nothing is ever freed.
struct Object {
  const Dispatch* dispatch = &table;
  std::atomic<cl_uint> references = 1;
};
struct Program : Object {
  cl_context context = nullptr;
  std::string source, options, log, binary, cubin;
  cl_build_status status = CL_BUILD_NONE;
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;

  Strings kernels() const {
    Strings names;
    for (const KernelInfo& kernel : decode_cubin(cubin).value_or(ProgramInfo()).kernels) names.push_back(kernel.name);
    std::ranges::sort(names);
    return names;
  }
};
struct Kernel : Object {
  cl_program program = nullptr;
  std::string name;
};
Object the_platform;
Object the_device;
auto* const platform = reinterpret_cast<cl_platform_id>(&the_platform);
auto* const device = reinterpret_cast<cl_device_id>(&the_device);

Program& program_of(cl_program handle) { return *reinterpret_cast<Program*>(handle); }
template <typename Handle>
Handle made(Object* object, cl_int* code) {
  if (code != nullptr) *code = CL_SUCCESS;
  return reinterpret_cast<Handle>(object);
}

template <typename... Arguments>
uintptr_t call(const char* name, Arguments... arguments) {
  const char* library = name[0] == 'N' ? "libnvidia-nvvm.so.4" : "libnvidia-ptxjitcompiler.so.1";
  return reinterpret_cast<uintptr_t (*)(Arguments...)>(dlsym(dlopen(library, RTLD_LAZY), name))(arguments...);
}

template <typename... Arguments>
std::string front_end(Program& program, const char* name, Arguments... arguments) {
  const auto content = [](void* buffer) {
    size_t size = 0;
    const auto* start = reinterpret_cast<const char*>(call("NvCliGetBufferData", buffer, &size));  // NOLINT
    return size > 0 ? std::string(start, size) : "";
  };
  void* output = nullptr;
  void* log = nullptr;
  const bool succeeded = static_cast<int>(call(name, arguments..., &output, &log)) == 0;
  program.log += before_nul(content(log));
  return succeeded ? content(output) : "";
}

std::vector<uintptr_t> properties(std::vector<uintptr_t> more = {}) {
  more.insert(more.begin(), {3, architecture(), 4, 30, 5, 1});
  more.push_back(0);
  return more;
}

std::vector<const char*> pointers_to(const Strings& words) {
  std::vector<const char*> pointers;
  std::ranges::transform(words, std::back_inserter(pointers), &std::string::c_str);
  return pointers;
}

/// The driver gets its log through callbacks that are not known, so this takes it from the documented functions.
std::string log_of_assembler(const std::string& ptx, const std::vector<const char*>& words) {
  void* handle = nullptr;
  call("nvPTXCompilerCreate", &handle, ptx.size(), ptx.c_str());
  call("nvPTXCompilerCompile", handle, words.size(), words.data());
  std::string errors(1 << 16, '\0');
  std::string remarks = errors;
  call("nvPTXCompilerGetErrorLog", handle, errors.data());
  call("nvPTXCompilerGetInfoLog", handle, remarks.data());
  return fmt::format("{}\n{}", trim(before_nul(errors)), trim(before_nul(remarks)));
}

bool assemble(Program& program, const char* last_word) {
  Strings words{"-arch", fmt::format("sm_{}{}", architecture(), architecture() >= 90 ? "a" : "")};
  for (const std::string& option : split(program.options, " ")) {
    const bool counts = matches_any({"-cl-nv-verbose", "-cl-nv-maxrregcount=*", "-cl-nv-opt-level=*"}, option);
    const std::string word = option == "-cl-opt-disable" ? "--opt-level=0" : counts ? "--" + option.substr(7) : "";
    std::ranges::copy(split(word, "="), std::back_inserter(words));
  }
  const bool may_remark = words.size() > 2;
  std::ranges::copy(split(fmt::format("--reserve-null-pointer {} {}", last_word, setting("assembler-option")), " "),
                    std::back_inserter(words));
  const Strings to_write_into = words;
  std::vector<const char*> all = pointers_to(to_write_into);
  all.insert(all.begin() + 2, {"--input-as-string", program.binary.c_str()});
  all.insert(all.begin(), "ptxas");
  const Elf64_Ehdr* cubin = nullptr;
  const bool succeeded =
      static_cast<int>(call("__cuda_CallJitEntryPoint", 1L, all.size(), all.data(), &cubin, 0L, 0L)) == 0;
  program.log += may_remark || !succeeded ? log_of_assembler(program.binary, pointers_to(words)) : "\n";
  if (!succeeded) return false;
  program.cubin.assign(reinterpret_cast<const char*>(cubin),
                       std::max(cubin->e_shoff + size_t{cubin->e_shnum} * cubin->e_shentsize,
                                cubin->e_phoff + size_t{cubin->e_phnum} * cubin->e_phentsize));
  return true;
}

bool make_executable(Program& program, const std::string& bitcode, const std::string& options, const char* last_word) {
  if (bitcode.empty()) return false;
  const std::string ptx =
      front_end(program, "NvCliCompileBitcode", bitcode.data(), bitcode.size(), options.c_str(), properties().data());
  program.binary = ptx.empty() ? "" : ptx + '\0';
  return !ptx.empty() && assemble(program, last_word);
}

std::string whole_options(const Program& program) {
  return fmt::format("{} -cl-nv-arch sm_{}  -nv-m64", program.options, architecture());
}

std::string bitcode_of(Program& program, const std::vector<uintptr_t>& headers = {}) {
  return front_end(program, "NvCliCompileSource", program.source.c_str(),
                   (setting("hidden-option") + whole_options(program)).c_str(), properties(headers).data());
}

template <typename Work>
cl_int take_step(Program& program, const char* options, cl_program_binary_type type, cl_int failure, const Work& work) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  program.options = options != nullptr ? options : "";
  program.log.clear();
  program.type = type;
  program.status = work() ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  return program.status == CL_BUILD_SUCCESS ? CL_SUCCESS : failure;
}

cl_int build(cl_program handle, cl_uint, const cl_device_id*, const char* options, BuildCallback, void*) {
  Program& program = program_of(handle);
  return take_step(program, options, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, CL_BUILD_PROGRAM_FAILURE, [&] {
    if (!program.source.empty())
      return make_executable(program, bitcode_of(program), whole_options(program), "-pic=false");
    if (!is_elf(program.binary)) note("assembling");
    if (!is_elf(program.binary)) return assemble(program, "-pic=false");
    program.cubin = program.binary;
    return true;
  });
}

cl_int compile(cl_program handle, cl_uint, const cl_device_id*, const char* options, cl_uint count,
               const cl_program* headers, const char** names, BuildCallback, void*) {
  Program& program = program_of(handle);
  std::vector<uintptr_t> list;
  for (cl_uint i = 0; i < count; ++i)
    list.insert(list.end(), {1, reinterpret_cast<uintptr_t>(program_of(headers[i]).source.c_str()),
                             reinterpret_cast<uintptr_t>(names[i])});
  return take_step(program, options, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_COMPILE_PROGRAM_FAILURE, [&] {
    program.binary = bitcode_of(program, list);
    return !program.binary.empty();
  });
}

cl_program link(cl_context context, cl_uint, const cl_device_id*, const char* options, cl_uint count,
                const cl_program* inputs, BuildCallback, void*, cl_int* code) {
  auto* program = new Program{.context = context};
  std::vector<uintptr_t> parts;
  for (cl_uint i = 0; i < count; ++i)
    parts.insert(parts.end(), {reinterpret_cast<uintptr_t>(program_of(inputs[i]).binary.data()),
                               program_of(inputs[i]).binary.size()});
  const bool is_library = options != nullptr && contains(options, "-create-library");
  const cl_program_binary_type type = is_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  const cl_int result = take_step(*program, options, type, CL_LINK_PROGRAM_FAILURE, [&] {
    program->binary = front_end(*program, "NvCliLinkBitcode", count, parts.data(), "", nullptr);
    return is_library ? !program->binary.empty()
                      : make_executable(*program, std::string(program->binary), program->options, "");
  });
  if (code != nullptr) *code = result;
  return result == CL_SUCCESS ? made<cl_program>(program, nullptr) : nullptr;
}

using Answers = std::map<cl_uint, Answer>;

cl_int reply(const Answers& answers, const Query& query) {
  return answers.contains(query.name) ? query.reply(answers.at(query.name)) : CL_INVALID_VALUE;
}

cl_int platform_info(cl_platform_id, cl_uint name, size_t size, void* value, size_t* returned) {
  return reply({{CL_PLATFORM_NAME, Answer::of_text("Stand-in")},
                {CL_PLATFORM_VERSION, Answer::of_text("OpenCL 3.0")},
                {CL_PLATFORM_EXTENSIONS, Answer::of_text("cl_khr_icd")},
                {CL_PLATFORM_ICD_SUFFIX_KHR, Answer::of_text("NV")}},
               {name, size, value, returned});
}

cl_int device_info(cl_device_id, cl_uint name, size_t size, void* value, size_t* returned) {
  return reply({{CL_DEVICE_NAME, Answer::of_text("Stand-in GPU")},
                {CL_DEVICE_TYPE, Answer::of<cl_device_type>(CL_DEVICE_TYPE_GPU)},
                {CL_DEVICE_PLATFORM, Answer::of(platform)},
                {CL_DEVICE_EXTENSIONS, Answer::of_text("cl_khr_fp64")},
                {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, Answer::of<cl_uint>(architecture() / 10)},
                {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, Answer::of<cl_uint>(architecture() % 10)}},
               {name, size, value, returned});
}

cl_int program_info(cl_program handle, cl_uint name, size_t size, void* value, size_t* returned) {
  const Program& program = program_of(handle);
  if (name == CL_PROGRAM_BINARIES && value != nullptr)
    program.binary.copy(*static_cast<char**>(value), program.binary.size());
  if (name == CL_PROGRAM_BINARIES) return CL_SUCCESS;
  if (program.cubin.empty() && (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES))
    return CL_INVALID_PROGRAM_EXECUTABLE;
  return reply({{CL_PROGRAM_REFERENCE_COUNT, Answer::of(program.references.load())},
                {CL_PROGRAM_CONTEXT, Answer::of(program.context)},
                {CL_PROGRAM_NUM_DEVICES, Answer::of<cl_uint>(1)},
                {CL_PROGRAM_DEVICES, Answer::of(device)},
                {CL_PROGRAM_SOURCE, Answer::of_text(program.source)},
                {CL_PROGRAM_BINARY_SIZES, Answer::of(program.binary.size())},
                {CL_PROGRAM_NUM_KERNELS, Answer::of(program.kernels().size())},
                {CL_PROGRAM_KERNEL_NAMES, Answer::of_text(join(program.kernels(), ";"))}},
               {name, size, value, returned});
}

cl_int build_info(cl_program handle, cl_device_id, cl_uint name, size_t size, void* value, size_t* returned) {
  const Program& program = program_of(handle);
  return reply({{CL_PROGRAM_BUILD_STATUS, Answer::of(program.status)},
                {CL_PROGRAM_BUILD_OPTIONS, Answer::of_text(program.options)},
                {CL_PROGRAM_BUILD_LOG, Answer::of_text(program.log)},
                {CL_PROGRAM_BINARY_TYPE, Answer::of(program.type)}},
               {name, size, value, returned});
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* code) {
  if (std::ranges::count(program_of(program).kernels(), name) > 0)
    return made<cl_kernel>(new Kernel{{}, program, name}, code);
  if (code != nullptr)
    *code = program_of(program).cubin.empty() ? CL_INVALID_PROGRAM_EXECUTABLE : CL_INVALID_KERNEL_NAME;
  return nullptr;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const Strings names = program_of(program).kernels();
  if (program_of(program).cubin.empty()) return CL_INVALID_PROGRAM_EXECUTABLE;
  if (kernels != nullptr && room < names.size()) return CL_INVALID_VALUE;
  for (size_t i = 0; kernels != nullptr && i < names.size(); ++i)
    kernels[i] = create_kernel(program, names[i].c_str(), nullptr);
  if (count != nullptr) *count = names.size();
  return CL_SUCCESS;
}

cl_int kernel_info(cl_kernel handle, cl_uint name, size_t size, void* value, size_t* returned) {
  const Kernel& kernel = *reinterpret_cast<Kernel*>(handle);
  return reply({{CL_KERNEL_FUNCTION_NAME, Answer::of_text(kernel.name)},
                {CL_KERNEL_REFERENCE_COUNT, Answer::of(kernel.references.load())},
                {CL_KERNEL_NUM_ARGS, Answer::of<cl_uint>(1)},
                {CL_KERNEL_PROGRAM, Answer::of(kernel.program)}},
               {name, size, value, returned});
}

void fill_in_objects() {
  table.clGetDeviceIDs = [](auto, auto type, auto, cl_device_id* devices, cl_uint* count) {
    if ((type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)) == 0) return CL_DEVICE_NOT_FOUND;
    if (devices != nullptr) *devices = device;
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
  };
  table.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* code) {
    note("context");
    return made<cl_context>(new Object, code);
  };
  table.clGetContextInfo = [](auto, cl_uint name, size_t size, void* value, size_t* returned) {
    return reply({{CL_CONTEXT_DEVICES, Answer::of(device)}, {CL_CONTEXT_NUM_DEVICES, Answer::of<cl_uint>(1)}},
                 {name, size, value, returned});
  };
  table.clCreateCommandQueue = [](auto, auto, auto, cl_int* code) { return made<cl_command_queue>(new Object, code); };
  table.clCreateBuffer = [](auto, auto, auto, auto, cl_int* code) { return made<cl_mem>(new Object, code); };
  table.clCreateProgramWithSource = [](auto context, cl_uint count, const char** texts, const size_t* sizes,
                                       cl_int* code) {
    auto* program = new Program{.context = context};
    for (cl_uint i = 0; i < count; ++i)
      program->source += sizes != nullptr && sizes[i] > 0 ? std::string(texts[i], sizes[i]) : texts[i];
    return made<cl_program>(program, code);
  };
  table.clCreateProgramWithBinary = [](auto context, auto, auto, const size_t* size, auto bytes, auto, cl_int* code) {
    auto* program = new Program{.context = context, .binary = std::string(*bytes, *bytes + *size)};
    program->type =
        is_bitcode(program->binary) ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return made<cl_program>(program, code);
  };
}

template <typename Handle, int Change>
cl_int count_reference(Handle handle) {
  reinterpret_cast<Object*>(handle)->references += Change;
  return CL_SUCCESS;
}

void start() {
  note("start");
  // Every other call succeeds, and does nothing.
  std::fill_n(reinterpret_cast<uintptr_t (**)()>(&table), sizeof table / sizeof(void*),
              []() -> uintptr_t { return 0; });
  fill_in_objects();
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceInfo = device_info;
  table.clBuildProgram = build;
  table.clCompileProgram = compile;
  table.clLinkProgram = link;
  table.clGetProgramInfo = program_info;
  table.clGetProgramBuildInfo = build_info;
  table.clCreateKernel = create_kernel;
  table.clCreateKernelsInProgram = create_kernels;
  table.clGetKernelInfo = kernel_info;
  table.clGetKernelArgInfo = [](auto...) { return CL_KERNEL_ARG_INFO_NOT_AVAILABLE; };
  table.clGetKernelWorkGroupInfo = [](auto...) { return CL_INVALID_VALUE; };
  table.clRetainProgram = count_reference<cl_program, 1>;
  table.clReleaseProgram = count_reference<cl_program, -1>;
  table.clRetainKernel = count_reference<cl_kernel, 1>;
  table.clReleaseKernel = count_reference<cl_kernel, -1>;
}

cl_int platforms(cl_uint /*room*/, cl_platform_id* list, cl_uint* count) {
  static std::once_flag started;
  std::call_once(started, start);
  if (list != nullptr) *list = platform;
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

}  // namespace
}  // namespace clkiln::fake

#pragma GCC visibility push(default)
extern "C" {
void* clGetExtensionFunctionAddress(const char* name) {
  if (name == std::string_view("clGetPlatformInfo")) return reinterpret_cast<void*>(clkiln::fake::platform_info);
  return name == std::string_view("clIcdGetPlatformIDsKHR") ? reinterpret_cast<void*>(clkiln::fake::platforms)
                                                            : nullptr;
}
// NOLINTBEGIN(readability-identifier-naming)
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByUUID(const char* /*name*/, void** /*gpu*/) { return 0; }
int nvmlDeviceGetComputeMode(void* /*gpu*/, int* mode) {
  *mode = clkiln::fake::setting("exclusive").empty() ? 0 : 3;
  return 0;
}
int nvmlDeviceGetMemoryInfo(void* /*gpu*/, uint64_t* total_free_and_used) {
  std::fill_n(total_free_and_used, 2, uint64_t{1} << 30);
  return 0;
}
// NOLINTEND(readability-identifier-naming)
}
#pragma GCC visibility pop
