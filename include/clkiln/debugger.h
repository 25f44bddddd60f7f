/* The interface of a debugger plug-in, laid out as Intel's GPU driver has it (docs/debugging.md).
 * Each function returns 0 for success, unless its comment says otherwise. */
#ifndef CLKILN_DEBUGGER_H
#define CLKILN_DEBUGGER_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CLKILN_DEBUGGER_VERSION = 4, CLKILN_IS_OPTIMIZATION_DISABLED = 1 };

struct ClkilnCapabilities {
  unsigned version;
  bool supports_local_memory;
};

struct ClkilnNewDevice {
  unsigned version;
  void* device;
  void* driver_device;
};

struct ClkilnOption {
  unsigned version;
  int name;
  unsigned capacity;
  char* value;
};

struct ClkilnSource {
  unsigned version;
  void* device;
  const char* text;
  unsigned size;
  unsigned file_name_capacity;
  char* file_name; /* for the plug-in to fill */
};

struct ClkilnKernel {
  unsigned version;
  void* device;
  void* program;
  const char* name;
  const void* isa;
  unsigned isa_size;
  const void* dwarf_elf;
  unsigned dwarf_elf_size;
  const void* gen_data;
  unsigned gen_data_size;
};

struct ClkilnDeviceDestruction {
  unsigned version;
  void* device;
};

int isDebuggerActive(void); /* 1 if it is */
int init(struct ClkilnCapabilities* capabilities);
int notifyNewDevice(struct ClkilnNewDevice* device);
int getDebuggerOption(struct ClkilnOption* option); /* 1, with the value "1", for yes */
int notifySourceCode(struct ClkilnSource* source);
int notifyKernelDebugData(struct ClkilnKernel* kernel);
int notifyDeviceDestruction(struct ClkilnDeviceDestruction* device);

#ifdef __cplusplus
}
#endif
#endif
