// Stands in for libcuda, with two GPUs. Its machine code is the PTX with the GPU and the options in front.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {
int current_gpu = -1;
std::string machine_code;
}  // namespace

extern "C" {
int cuInit(unsigned /*flags*/) { return 0; }
int cuDeviceGetCount(int* count) { return *count = 2, 0; }
int cuDeviceGet(int* gpu, int ordinal) { return *gpu = ordinal, 0; }
int cuDeviceGetUuid(char* uuid, int gpu) { return std::memset(uuid, 'a' + gpu, 16), 0; }
int cuDeviceGetUuid_v2(char* uuid, int gpu) { return cuDeviceGetUuid(uuid, gpu); }
int cuDeviceGetAttribute(int* value, int /*attribute*/, int /*gpu*/) {
  return *value = std::getenv("FAKE_EXCLUSIVE") != nullptr ? 3 : 0, 0;
}
int cuDevicePrimaryCtxRetain(void** /*context*/, int gpu) { return current_gpu = gpu, 0; }
int cuCtxSetCurrent(void* /*context*/) { return 0; }
int cuLinkCreate_v2(unsigned count, int* /*names*/, uintptr_t* values, void** /*link*/) {
  machine_code =
      "GPU " + std::to_string(current_gpu) + (count > 0 ? ", " + std::to_string(values[0]) + " registers: " : ": ");
  return 0;
}
int cuLinkAddData_v2(void* /*link*/, int /*type*/, char* ptx, size_t /*size*/, const char* /*name*/, unsigned /*count*/,
                     void* /*names*/, void* /*values*/) {
  return machine_code += ptx, 0;
}
int cuLinkComplete(void* /*link*/, char** code, size_t* size) {
  return *code = machine_code.data(), *size = machine_code.size(), 0;
}
int cuLinkDestroy(void* /*link*/) { return 0; }
}
