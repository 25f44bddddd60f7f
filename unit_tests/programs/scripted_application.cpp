// An ordinary OpenCL application whose calls come from its command line, and which prints all that it sees.
// Commands are separated by a lone ";". Programs and kernels have names that the script chooses.
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <thread>

#include "runtime/support/files.h"
#include "runtime/support/hash.h"
#include "runtime/support/opencl.h"
#include "runtime/support/process.h"
#include "runtime/support/system.h"

namespace clkiln::script {

cl_platform_id platform;
cl_context context;
DeviceIds devices;
/// The device list of the following calls.
DeviceIds listed;
bool with_callback = false;
std::map<std::string, cl_program> programs;
std::map<std::string, cl_kernel> kernels;

std::string shown(const Answer& answer) {
  if (answer.code != CL_SUCCESS) return fmt::format("error {}", answer.code);
  const bool text = answer.bytes.size() == answer.text().size() + 1;
  return text ? printable(answer.text()) : hex(answer.bytes);
}

cl_device_id first_device() { return listed.empty() ? devices.at(0) : listed[0]; }
const char* options_of(const std::string& word) { return word == "NULL" ? nullptr : word.c_str(); }

struct Heard {
  std::atomic<int> calls = 0;
  cl_program program = nullptr;
  std::string status;
};

void CL_CALLBACK hear(cl_program program, void* data) {
  auto& heard = *static_cast<Heard*>(data);
  heard.program = program;
  if (program != nullptr)
    heard.status = shown(ask(clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, program, first_device()));
  ++heard.calls;
}

void step(const std::string& name,
          const std::function<cl_int(cl_uint, const cl_device_id*, BuildCallback, void*)>& call) {
  Heard heard;
  const cl_int code = call(listed.size(), listed.empty() ? nullptr : listed.data(), with_callback ? hear : nullptr,
                           with_callback ? &heard : nullptr);
  while (with_callback && code == CL_SUCCESS && heard.calls == 0) usleep(1000);
  fmt::print("code {}\n", code);
  if (with_callback)
    fmt::print("callbacks {} own {} status {}\n", heard.calls.load(), heard.program == programs[name], heard.status);
}

void kernel_queries(cl_kernel kernel, cl_program owner) {
  fmt::print("owner {}\n", ask(clGetKernelInfo, CL_KERNEL_PROGRAM, kernel).as<cl_program>() == owner);
  for (const cl_uint name :
       {CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, CL_KERNEL_REFERENCE_COUNT, CL_KERNEL_ATTRIBUTES}) {
    fmt::print("kernel {:x} {}\n", name, shown(ask(clGetKernelInfo, name, kernel)));
  }
  for (cl_uint index = 0; index <= ask(clGetKernelInfo, CL_KERNEL_NUM_ARGS, kernel).as<cl_uint>(); ++index) {
    for (cl_uint name = CL_KERNEL_ARG_ADDRESS_QUALIFIER; name <= CL_KERNEL_ARG_NAME; ++name) {
      fmt::print("argument {} {:x} {}\n", index, name, shown(ask(clGetKernelArgInfo, name, kernel, index)));
    }
  }
  for (cl_uint name = CL_KERNEL_WORK_GROUP_SIZE; name <= CL_KERNEL_PRIVATE_MEM_SIZE; ++name) {
    fmt::print("work-group {:x} {}\n", name, shown(ask(clGetKernelWorkGroupInfo, name, kernel, first_device())));
  }
}

void program_queries(cl_program program) {
  for (const cl_uint name : {CL_PROGRAM_REFERENCE_COUNT, CL_PROGRAM_NUM_DEVICES, CL_PROGRAM_SOURCE,
                             CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES}) {
    fmt::print("program {:x} {}\n", name, shown(ask(clGetProgramInfo, name, program)));
  }
  for (cl_device_id device : devices) {
    for (cl_uint name = CL_PROGRAM_BUILD_STATUS; name <= CL_PROGRAM_BINARY_TYPE; ++name) {
      fmt::print("build {:x} {}\n", name, shown(ask(clGetProgramBuildInfo, name, program, device)));
    }
  }
}

void all_kernel_queries(cl_program program) {
  std::vector<cl_kernel> all(64);
  cl_uint count = 0;
  const cl_int code = clCreateKernelsInProgram(program, all.size(), all.data(), &count);
  fmt::print("all kernels {} references {}\n", code, shown(ask(clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT, program)));
  for (cl_uint i = 0; code == CL_SUCCESS && i < count; ++i) {
    kernel_queries(all[i], program);
    clReleaseKernel(all[i]);
  }
}

/// Launches `kernel(global int*)`, and returns the int, or the error.
std::string launch(cl_kernel kernel, size_t global = 1, size_t local = 1) {
  cl_int value = -1;
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, first_device(), nullptr, nullptr);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  const cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  return code == CL_SUCCESS ? fmt::format("result {}", value) : fmt::format("launch error {}", code);
}

std::string run(cl_program program, size_t global = 1, size_t local = 1) {
  const auto references = [&] { return ask(clGetProgramInfo, CL_PROGRAM_REFERENCE_COUNT, program).as<cl_uint>(); };
  const cl_uint before = references();
  cl_int code = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, "k", &code);
  if (kernel == nullptr) return fmt::format("no kernel {}", code);
  std::string result = launch(kernel, global, local);
  clReleaseKernel(kernel);
  // A driver's own thread may hold the kernel a moment longer, and a rebuild would then be refused.
  for (int waits = 0; waits < 1000 && references() > before; ++waits) usleep(1000);
  return result;
}

cl_program from_source(const Strings& texts) {
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return clCreateProgramWithSource(context, pointers.size(), pointers.data(), nullptr, nullptr);
}

/// All in one: builds, launches and releases.
std::string result_of(const std::string& source, const std::string& options) {
  cl_program program = from_source({source});
  const cl_int code = clBuildProgram(program, 0, nullptr, options_of(options), nullptr, nullptr);
  std::string result = code == CL_SUCCESS ? run(program) : fmt::format("build error {}", code);
  clReleaseProgram(program);
  return result;
}

void save(cl_program program, const std::string& path) {
  Strings binaries;
  std::vector<char*> pointers;
  for (const size_t size : ask(clGetProgramInfo, CL_PROGRAM_BINARY_SIZES, program).array<size_t>())
    binaries.emplace_back(size, '\0');
  for (std::string& binary : binaries) pointers.push_back(binary.data());
  fmt::print("binaries {}",
             clGetProgramInfo(program, CL_PROGRAM_BINARIES, pointers.size() * sizeof(char*), pointers.data(), nullptr));
  for (const std::string& binary : binaries) fmt::print(" {}", binary.empty() ? "none" : "some");
  std::puts("");
  replace_file(path, binaries.at(0));
}

cl_program load(const std::string& binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  return clCreateProgramWithBinary(context, 1, devices.data(), &size, &bytes, nullptr, nullptr);
}

void compile(const Strings& a) {
  std::vector<const char*> names;
  std::vector<cl_program> headers;
  for (size_t i = 2; i < a.size(); i += 2) {
    names.push_back(a[i].c_str());
    headers.push_back(from_source({a.at(i + 1)}));
  }
  step(a[0], [&](auto count, auto list, auto callback, auto data) {
    return clCompileProgram(programs.at(a[0]), count, list, options_of(a[1]), names.size(), headers.data(),
                            names.data(), callback, data);
  });
  for (cl_program header : headers) clReleaseProgram(header);
}

void link(const Strings& a) {
  std::vector<cl_program> inputs;
  for (size_t i = 2; i < a.size(); ++i) inputs.push_back(programs.at(a[i]));
  step(a[0], [&](auto count, auto list, auto callback, auto data) {
    cl_int code = CL_SUCCESS;
    programs[a[0]] =
        clLinkProgram(context, count, list, options_of(a[1]), inputs.size(), inputs.data(), callback, data, &code);
    return code;
  });
}

void build_wrongly(cl_program program) {
  int data = 0;
  fmt::print("wrong {} {}\n", clBuildProgram(program, 1, nullptr, "", nullptr, nullptr),
             clBuildProgram(program, 0, nullptr, "", nullptr, &data));
}

void in_threads(const Strings& a) {
  Strings results(a.size() - 1);
  {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < results.size(); ++i)
      threads.emplace_back([&, i] { results[i] = result_of(a[0], a[i + 1]); });
  }
  std::puts(join(results, "\n").c_str());
}

/// Forks again and again while a thread builds. Each child asks about a program, and exits.
void fork_while_building(const std::string& source) {
  cl_program program = from_source({source});
  const std::jthread builder([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) result_of(source, "");
  });
  int good = 0;
  for (int i = 0; i < 200; ++i) {
    const pid_t child = fork();
    if (child == 0) _exit(ask(clGetProgramInfo, CL_PROGRAM_NUM_DEVICES, program).code);
    good += wait_for(child) == 0 ? 1 : 0;
  }
  fmt::print("children {}\n", good);
}

void build_at_exit(const std::string& source) {
  static const std::string& kept = *new std::string(source);
  std::atexit([] { std::puts(result_of(kept, "").c_str()); });
}

void use_sub_device() {
  const std::array<cl_device_partition_property, 4> one_core{CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
  cl_device_id part = nullptr;
  if (ask(clGetDeviceInfo, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, devices[0]).as<cl_uint>() < 2) return;
  if (clCreateSubDevices(devices[0], one_core.data(), 1, &part, nullptr) != CL_SUCCESS) return;
  devices = {part};
  context = clCreateContext(nullptr, 1, &part, nullptr, nullptr, nullptr);
}

using Words = const Strings&;
size_t number(Words a, size_t index) { return index < a.size() ? std::stoul(a[index]) : 1; }

const std::map<std::string, void (*)(Words)> commands{
    {"source",
     [](Words a) {
       programs[a[0]] = from_source({a.begin() + 1, a.end()});
     }},
    {"file", [](Words a) { programs[a[0]] = from_source({read_file(a[1])}); }},
    {"il",
     [](Words a) {
       const std::string il = read_file(a[1]);
       programs[a[0]] = clCreateProgramWithIL(context, il.data(), il.size(), nullptr);
     }},
    {"il-khr",
     [](Words a) {
       const std::string il = read_file(a[1]);
       auto* create = reinterpret_cast<decltype(&clCreateProgramWithIL)>(
           clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"));
       programs[a[0]] = create(context, il.data(), il.size(), nullptr);
     }},
    {"constant",
     [](Words a) {
       const cl_uint value = number(a, 2);
       fmt::print("constant {}\n",
                  clSetProgramSpecializationConstant(programs.at(a[0]), number(a, 1), sizeof value, &value));
     }},
    {"load", [](Words a) { programs[a[0]] = load(read_file(a[1])); }},
    {"save", [](Words a) { save(programs.at(a[0]), a[1]); }},
    {"devices",
     [](Words a) {
       listed.clear();
       for (size_t i = 0; i < a.size(); ++i) listed.push_back(devices.at(number(a, i)));
     }},
    {"sub-device", [](Words) { use_sub_device(); }},
    {"callbacks", [](Words) { with_callback = true; }},
    {"build",
     [](Words a) {
       step(a[0], [&](auto count, auto list, auto callback, auto data) {
         return clBuildProgram(programs.at(a[0]), count, list, options_of(a[1]), callback, data);
       });
     }},
    {"build-wrongly", [](Words a) { build_wrongly(programs.at(a[0])); }},
    {"compile", compile},
    {"link", link},
    {"queries",
     [](Words a) {
       if (programs.at(a[0]) != nullptr) program_queries(programs.at(a[0]));
     }},
    {"all-kernels", [](Words a) { all_kernel_queries(programs.at(a[0])); }},
    {"run", [](Words a) { std::puts(run(programs.at(a[0]), number(a, 1), number(a, 2)).c_str()); }},
    {"result", [](Words a) { std::puts(result_of(a[0], a[1]).c_str()); }},
    {"threads", in_threads},
    {"release", [](Words a) { clReleaseProgram(programs.at(a[0])); }},
    {"kernel", [](Words a) { kernels[a[0]] = clCreateKernel(programs.at(a[1]), "k", nullptr); }},
    {"clone", [](Words a) { kernels[a[0]] = clCloneKernel(kernels.at(a[1]), nullptr); }},
    {"local-argument", [](Words a) { clSetKernelArg(kernels.at(a[0]), number(a, 1), number(a, 2), nullptr); }},
    {"kernel-queries", [](Words a) { kernel_queries(kernels.at(a[0]), programs.at(a[1])); }},
    {"launch", [](Words a) { std::puts(launch(kernels.at(a[0])).c_str()); }},
    {"release-kernel", [](Words a) { clReleaseKernel(kernels.at(a[0])); }},
    {"write", [](Words a) { replace_file(a[0], a[1]); }},
    {"shell", [](Words a) { fmt::print("shell {}\n", std::system(a[0].c_str())); }},
    {"fork", [](Words a) { fork_while_building(a[0]); }},
    {"at-exit", [](Words a) { build_at_exit(a[0]); }},
    {"close-descriptors", [](Words) { closefrom(3); }},
    {"setenv", [](Words a) { setenv(a[0].c_str(), a[1].c_str(), 1); }},
};

int play(const Strings& words) {
  cl_uint count = 0;
  devices.resize(8);
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count) != CL_SUCCESS) {
    std::puts("no device");
    return 77;
  }
  devices.resize(count);
  context = clCreateContext(nullptr, count, devices.data(), nullptr, nullptr, nullptr);
  for (auto start = words.begin(); start < words.end();) {
    const auto end = std::find(start, words.end(), ";");
    commands.at (*start)({start + 1, end});
    std::fflush(stdout);
    start = end + (end == words.end() ? 0 : 1);
  }
  return 0;
}

}  // namespace clkiln::script

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): a wrong script may abort
  return clkiln::script::play({arguments + 1, arguments + count});
}
