// Every function that an application can ask a driver for by name, as far as we know them: those of the Khronos
// registry, and those that Intel's, AMD's, NVIDIA's and PoCL's drivers add.
#pragma once

#include "runtime/support/text.h"

// The layer has its own function for each of these.
// clang-format off
#define CLKILN_ROUTED_FUNCTIONS(F) \
  F(clCreateProgramWithSource) F(clCreateProgramWithIL) F(clCreateProgramWithBinary) F(clRetainProgram) \
  F(clReleaseProgram) F(clBuildProgram) F(clCompileProgram) F(clLinkProgram) F(clSetProgramSpecializationConstant) \
  F(clGetProgramInfo) F(clGetProgramBuildInfo) F(clCreateKernel) F(clCreateKernelsInProgram) F(clCloneKernel) \
  F(clRetainKernel) F(clReleaseKernel) F(clGetKernelInfo) F(clGetKernelArgInfo) F(clGetKernelWorkGroupInfo) \
  F(clGetExtensionFunctionAddressForPlatform) F(clGetExtensionFunctionAddress)
// clang-format on

namespace clkiln {

/// These need the program that holds the code.
inline constexpr Names functions_on_code = {
    "clEnqueueReadHostPipeINTEL",        "clEnqueueWriteHostPipeINTEL",     "clEnqueueReadGlobalVariableINTEL",
    "clEnqueueWriteGlobalVariableINTEL", "clGetDeviceFunctionPointerINTEL", "clGetDeviceGlobalVariablePointerINTEL"};

// clang-format off
/// These need nothing from the layer. A kernel's handle is the driver's own, and a program that one of them makes is
/// not followed.
inline constexpr Names functions_without_code = {
    "clAddCommentINTEL", "clCancelCommandsIMG", "clCommandBarrierWithWaitListKHR", "clCommandCopyBufferKHR",
    "clCommandCopyBufferRectKHR", "clCommandCopyBufferToImageKHR", "clCommandCopyImageKHR",
    "clCommandCopyImageToBufferKHR", "clCommandFillBufferKHR", "clCommandFillImageKHR", "clCommandNDRangeKernelKHR",
    "clCommandReadBufferPOCL", "clCommandReadBufferRectPOCL", "clCommandReadImagePOCL", "clCommandSVMMemFillKHR",
    "clCommandSVMMemcpyKHR", "clCommandSVMMemcpyPOCL", "clCommandSVMMemcpyRectPOCL", "clCommandSVMMemfillPOCL",
    "clCommandSVMMemfillRectPOCL", "clCommandWriteBufferPOCL", "clCommandWriteBufferRectPOCL",
    "clCommandWriteImagePOCL", "clConvertImageAMD", "clCreateAcceleratorINTEL", "clCreateBuffer",
    "clCreateBufferFromImageAMD", "clCreateBufferNV", "clCreateBufferWithProperties",
    "clCreateBufferWithPropertiesINTEL",
    "clCreateCommandBufferKHR", "clCreateCommandQueue", "clCreateCommandQueueWithProperties",
    "clCreateCommandQueueWithPropertiesKHR", "clCreateContext", "clCreateContextFromType",
    "clCreateEventFromEGLSyncKHR", "clCreateEventFromGLsyncKHR", "clCreateFromEGLImageKHR", "clCreateFromGLBuffer",
    "clCreateFromGLRenderbuffer", "clCreateFromGLTexture", "clCreateFromGLTexture2D", "clCreateFromGLTexture3D",
    "clCreateFromVA_APIMediaSurfaceINTEL", "clCreateImage", "clCreateImage2D", "clCreateImage3D",
    "clCreateImageWithProperties", "clCreateImageWithPropertiesINTEL", "clCreatePerfCounterAMD",
    "clCreatePerfCountersCommandQueueINTEL", "clCreatePipe", "clCreatePipeINTEL", "clCreateProgramWithAssemblyAMD",
    "clCreateProgramWithBuiltInKernels", "clCreateProgramWithDefinedBuiltInKernels",
    "clCreateProgramWithDefinedBuiltInKernelsEXP", "clCreateSampler", "clCreateSamplerWithProperties",
    "clCreateSemaphoreWithPropertiesKHR", "clCreateSubBuffer", "clCreateSubDevices", "clCreateSubDevicesEXT",
    "clCreateThreadTraceAMD", "clCreateTracingHandleINTEL", "clCreateUserEvent", "clDeinitLayer",
    "clDestroyTracingHandleINTEL", "clDeviceMemAllocINTEL", "clDisableTracingINTEL", "clEnableTracingINTEL",
    "clEnqueueAcquireEGLObjectsKHR", "clEnqueueAcquireExternalMemObjectsKHR", "clEnqueueAcquireGLObjects",
    "clEnqueueAcquireGrallocObjectsIMG", "clEnqueueAcquireVA_APIMediaSurfacesINTEL", "clEnqueueBarrier",
    "clEnqueueBarrierWithWaitList", "clEnqueueBeginPerfCounterAMD", "clEnqueueBindThreadTraceBufferAMD",
    "clEnqueueCommandBufferKHR", "clEnqueueCopyBuffer", "clEnqueueCopyBufferP2PAMD", "clEnqueueCopyBufferRect",
    "clEnqueueCopyBufferToImage", "clEnqueueCopyImage", "clEnqueueCopyImageToBuffer", "clEnqueueEndPerfCounterAMD",
    "clEnqueueExternalMemObjectsKHR", "clEnqueueFillBuffer", "clEnqueueFillImage", "clEnqueueGenerateMipmapIMG",
    "clEnqueueMakeBuffersResidentAMD", "clEnqueueMapBuffer", "clEnqueueMapImage", "clEnqueueMarker",
    "clEnqueueMarkerWithSyncObjectINTEL", "clEnqueueMarkerWithWaitList", "clEnqueueMemAdviseINTEL",
    "clEnqueueMemFillINTEL", "clEnqueueMemcpyINTEL", "clEnqueueMemsetINTEL", "clEnqueueMigrateMemINTEL",
    "clEnqueueMigrateMemObjectEXT", "clEnqueueMigrateMemObjects", "clEnqueueNDCountKernelINTEL",
    "clEnqueueNDRangeKernel", "clEnqueueNativeKernel", "clEnqueueReadBuffer", "clEnqueueReadBufferRect",
    "clEnqueueReadImage", "clEnqueueReleaseEGLObjectsKHR", "clEnqueueReleaseExternalMemObjectsKHR",
    "clEnqueueReleaseGLObjects", "clEnqueueReleaseGrallocObjectsIMG", "clEnqueueReleaseVA_APIMediaSurfacesINTEL",
    "clEnqueueSVMFree", "clEnqueueSVMFreeARM", "clEnqueueSVMMap", "clEnqueueSVMMapARM", "clEnqueueSVMMemFill",
    "clEnqueueSVMMemFillARM", "clEnqueueSVMMemFillRectPOCL", "clEnqueueSVMMemcpy", "clEnqueueSVMMemcpyARM",
    "clEnqueueSVMMemcpyRectPOCL", "clEnqueueSVMMigrateMem", "clEnqueueSVMUnmap", "clEnqueueSVMUnmapARM",
    "clEnqueueSignalSemaphoresKHR", "clEnqueueTask", "clEnqueueThreadTraceCommandAMD", "clEnqueueUnmapMemObject",
    "clEnqueueVerifyMemoryINTEL", "clEnqueueWaitForEvents", "clEnqueueWaitSemaphoresKHR", "clEnqueueWaitSignalAMD",
    "clEnqueueWriteBuffer", "clEnqueueWriteBufferRect", "clEnqueueWriteImage", "clEnqueueWriteSignalAMD",
    "clFinalizeCommandBufferKHR", "clFinish", "clFlush", "clGetAcceleratorInfoINTEL", "clGetCLEventInfoINTEL",
    "clGetCLObjectInfoINTEL", "clGetCommandBufferInfoKHR", "clGetCommandQueueInfo", "clGetContextInfo",
    "clGetDeviceAndHostTimer", "clGetDeviceIDs", "clGetDeviceIDsFromVA_APIMediaAdapterINTEL",
    "clGetDeviceImageInfoQCOM", "clGetDeviceInfo", "clGetEventInfo", "clGetEventProfilingInfo",
    "clGetGLContextInfoKHR", "clGetGLObjectInfo", "clGetGLTextureInfo", "clGetHostTimer", "clGetICDLoaderInfoOCLICD",
    "clGetImageInfo", "clGetImageParamsINTEL", "clGetImageRequirementsInfoEXT", "clGetKernelInfoAMD",
    "clGetKernelMaxConcurrentWorkGroupCountINTEL", "clGetKernelSubGroupInfo", "clGetKernelSubGroupInfoKHR",
    "clGetKernelSuggestedLocalWorkSize", "clGetKernelSuggestedLocalWorkSizeINTEL",
    "clGetKernelSuggestedLocalWorkSizeKHR", "clGetLayerInfo", "clGetMemAllocInfoINTEL", "clGetMemObjectInfo",
    "clGetMutableCommandInfoKHR", "clGetPerfCounterInfoAMD", "clGetPipeInfo", "clGetPlatformIDs", "clGetPlatformInfo",
    "clGetSVMPointerInfoKHR", "clGetSVMSuggestedTypeIndexKHR", "clGetSamplerInfo", "clGetSemaphoreHandleForTypeKHR",
    "clGetSemaphoreInfoKHR", "clGetSupportedGLTextureFormatsINTEL", "clGetSupportedImageFormats",
    "clGetSupportedVA_APIMediaSurfaceFormatsINTEL", "clGetThreadTraceInfoAMD", "clGetTracingStateINTEL",
    "clHostMemAllocINTEL", "clIcdGetPlatformIDsKHR", "clIcdSetPlatformDispatchDataKHR", "clImportMemoryARM",
    "clInitLayer", "clInitLayerWithProperties", "clMemBlockingFreeINTEL", "clMemFreeINTEL",
    "clReImportSemaphoreSyncFdKHR", "clReleaseAcceleratorINTEL", "clReleaseCommandBufferKHR", "clReleaseCommandQueue",
    "clReleaseContext", "clReleaseDevice", "clReleaseDeviceEXT", "clReleaseEvent", "clReleaseGlSharedEventINTEL",
    "clReleaseMemObject", "clReleasePerfCounterAMD", "clReleaseSampler", "clReleaseSemaphoreKHR",
    "clReleaseThreadTraceAMD", "clRemapCommandBufferKHR", "clRetainAcceleratorINTEL", "clRetainCommandBufferKHR",
    "clRetainCommandQueue", "clRetainContext", "clRetainDevice", "clRetainDeviceEXT", "clRetainEvent",
    "clRetainMemObject", "clRetainPerfCounterAMD", "clRetainSampler", "clRetainSemaphoreKHR",
    "clRetainThreadTraceAMD", "clSVMAlloc", "clSVMAllocARM", "clSVMAllocWithPropertiesKHR", "clSVMFree",
    "clSVMFreeARM", "clSVMFreeWithPropertiesKHR", "clSetCommandQueueProperty", "clSetContentSizeBufferPoCL",
    "clSetContextDestructorCallback", "clSetDefaultCommandQueue", "clSetDefaultDeviceCommandQueue",
    "clSetDeviceClockModeAMD", "clSetEventCallback", "clSetKernelArg", "clSetKernelArgDevicePointerEXT",
    "clSetKernelArgMemPointerINTEL", "clSetKernelArgSVMPointer", "clSetKernelArgSVMPointerARM", "clSetKernelExecInfo",
    "clSetKernelExecInfoARM", "clSetMemObjectDestructorCallback", "clSetPerfHintQCOM",
    "clSetPerformanceConfigurationINTEL", "clSetProgramReleaseCallback", "clSetThreadTraceParamAMD",
    "clSetTracingPointINTEL", "clSetUserEventStatus", "clSharedMemAllocINTEL", "clTerminateContextKHR",
    "clUnloadCompiler", "clUnloadPlatformAMD", "clUnloadPlatformCompiler", "clUpdateMutableCommandsKHR",
    "clWaitForEvents"};
// clang-format on

}  // namespace clkiln
