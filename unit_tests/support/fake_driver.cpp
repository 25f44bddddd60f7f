#include "unit_tests/support/fake_driver.h"

#include <mutex>
#include <span>
#include <thread>

namespace clkiln {
namespace fake {

FakeDriver* driver = nullptr;

struct Inside {
  Inside() { ++FakeDriver::depth; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { --FakeDriver::depth; }
};

std::mutex mutex;
std::string last_loaded;

struct Handle {
  const Dispatch* table = nullptr;
  std::atomic<int> references = 1;
  bool from_binary = false;
  std::atomic<cl_build_status> status = CL_BUILD_NONE;
  std::string binary;
};

std::array<Handle, 5> fixed;  // the platform, the context, two devices and a foreign one

Handle& of(cl_program program) { return *reinterpret_cast<Handle*>(program); }

template <typename T>
T handle(size_t index) {
  return reinterpret_cast<T>(&fixed.at(index));
}

cl_program create(bool from_binary) {
  const Inside inside;
  ++driver->live_programs;
  return reinterpret_cast<cl_program>(new Handle{&driver->table, 1, from_binary});
}

cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
             BuildCallback callback, void* data) {
  const Inside inside;
  if ((count == 0) != (devices == nullptr) || (callback == nullptr && data != nullptr)) return CL_INVALID_VALUE;
  if (std::count(devices, devices + count, driver->foreign_device) > 0) return CL_INVALID_DEVICE;
  const auto work = [=, text = std::string(options)] {
    const cl_int code = of(program).from_binary ? CL_SUCCESS : driver->compile(text);
    if (!of(program).from_binary) of(program).binary = "binary " + text;
    of(program).status = code == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    if (callback != nullptr && driver->calls_back_late && code != CL_SUCCESS)
      driver->late_callback = [=] { callback(program, data); };
    else if (callback != nullptr)
      callback(program, data);
    return code;
  };
  if (callback == nullptr || !driver->asynchronous) return work();
  std::thread(work).detach();
  return CL_SUCCESS;
}

cl_program load(cl_context /*context*/, cl_uint /*count*/, const cl_device_id* /*devices*/, const size_t* sizes,
                const unsigned char** binaries, cl_int* /*statuses*/, cl_int* /*code*/) {
  const Inside inside;
  if (driver->refuses_binaries) return nullptr;
  cl_program program = create(true);
  const std::lock_guard lock(mutex);
  last_loaded = of(program).binary.assign(reinterpret_cast<const char*>(binaries[0]), sizes[0]);
  return program;
}

cl_program link(cl_context /*context*/, cl_uint count, const cl_device_id* devices, const char* options,
                cl_uint /*input_count*/, const cl_program* /*inputs*/, BuildCallback callback, void* data,
                cl_int* code) {
  cl_program program = create(false);
  *code = build(program, count, devices, options, callback, data);
  return program;
}

cl_int program_info(cl_program program, cl_uint name, size_t size, void* value, size_t* returned) {
  const Inside inside;
  const Query query{name, size, value, returned};
  const std::string& binary = of(program).binary;
  if (name == CL_PROGRAM_DEVICES) return query.reply(Answer::of(std::array{driver->devices[0], driver->devices[1]}));
  if (name == CL_PROGRAM_BINARY_SIZES) return query.reply(Answer::of(std::array{binary.size(), binary.size()}));
  if (name != CL_PROGRAM_BINARIES) return CL_INVALID_VALUE;
  for (char* target : std::span(static_cast<char**>(value), 2)) binary.copy(target, binary.size());
  return CL_SUCCESS;
}

}  // namespace fake

FakeDriver::FakeDriver()
    : context(fake::handle<cl_context>(1)),
      devices{fake::handle<cl_device_id>(2), fake::handle<cl_device_id>(3)},
      foreign_device(fake::handle<cl_device_id>(4)) {
  fake::driver = this;
  for (fake::Handle& handle : fake::fixed) handle.table = &table;
  table.clGetDeviceInfo = [](cl_device_id, cl_uint name, size_t size, void* value, size_t* returned) {
    const fake::Inside inside;
    if (name == CL_DEVICE_UUID_KHR) return Query{name, size, value, returned}.reply({0, 0, std::string(16, 'b')});
    if (name != CL_DEVICE_PLATFORM) return CL_INVALID_VALUE;
    return Query{name, size, value, returned}.reply(Answer::of(fake::handle<cl_platform_id>(0)));
  };
  table.clCreateProgramWithSource = [](auto...) { return fake::create(false); };
  table.clCreateContext = [](auto...) { return fake::driver->context; };
  table.clReleaseContext = [](auto...) { return CL_SUCCESS; };
  table.clGetContextInfo = [](cl_context, cl_uint name, size_t size, void* value, size_t* returned) {
    const fake::Inside inside;
    return Query{name, size, value, returned}.reply(
        Answer::of(std::array{fake::driver->devices[0], fake::driver->devices[1]}));
  };
  table.clCreateProgramWithBinary = fake::load;
  table.clCompileProgram = [](cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                              cl_uint, const cl_program*, const char**, BuildCallback callback,
                              void* data) { return fake::build(program, count, devices, options, callback, data); };
  table.clLinkProgram = fake::link;
  table.clCreateKernel = [](cl_program, const char*, cl_int* code) -> cl_kernel {
    return *code = CL_INVALID_PROGRAM_EXECUTABLE, nullptr;
  };
  table.clRetainProgram = [](cl_program program) { return ++fake::of(program).references, CL_SUCCESS; };
  table.clReleaseProgram = [](cl_program program) {
    if (--fake::of(program).references == 0) {
      --fake::driver->live_programs;
      delete &fake::of(program);
    }
    return CL_SUCCESS;
  };
  table.clBuildProgram = fake::build;
  table.clGetProgramInfo = fake::program_info;
  table.clGetProgramBuildInfo = [](cl_program program, cl_device_id, cl_uint name, size_t size, void* value,
                                   size_t* returned) {
    if (name != CL_PROGRAM_BUILD_STATUS) return CL_INVALID_VALUE;
    return Query{name, size, value, returned}.reply(Answer::of(fake::of(program).status.load()));
  };
}

std::string FakeDriver::loaded() {
  const std::lock_guard lock(fake::mutex);
  return fake::last_loaded;
}

FakeDriver::~FakeDriver() {
  // A thread that has called back may still have a release to carry out.
  for (int waits = 0; asynchronous && live_programs > 0 && waits < 5000; ++waits) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(live_programs, 0) << "programs were leaked";
  fake::driver = nullptr;
}

}  // namespace clkiln
