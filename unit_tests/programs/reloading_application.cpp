// Loads the loader, builds and unloads it again, twice. Its exit status is the number of builds that failed.
#include <CL/cl.h>
#include <dlfcn.h>

#define CALL(name) reinterpret_cast<decltype(&(name))>(dlsym(loader, #name))

int main() {
  int failed = 0;
  for (int round = 0; round < 2; ++round) {
    void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    CALL(clGetPlatformIDs)(1, &platform, nullptr);
    CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = CALL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const char* source = "kernel void k(global int* out) { *out = 7; }";
    cl_program program = CALL(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
    failed += CALL(clBuildProgram)(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS ? 0 : 1;
    CALL(clReleaseProgram)(program);
    dlclose(loader);
  }
  return failed;
}
