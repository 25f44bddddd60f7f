/* Runs a kernel that was compiled along with this program. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "answer.h"

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const unsigned char* binary = answer;
  cl_program program = clCreateProgramWithBinary(context, 1, &device, &answer_size, &binary, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL)) return 1;

  cl_int value = 0;
  cl_kernel kernel = clCreateKernel(program, "answer", NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof value, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  clEnqueueTask(queue, kernel, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
  printf("%d\n", value);
  return 0;
}
