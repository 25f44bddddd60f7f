/* A debugger plug-in that prints each call. It names sources $EXAMPLE_SOURCE_NAME, and saves each kernel's DWARF as
 * kernel.elf. EXAMPLE_INIT_FAILS makes it fail to start. */
#include <clkiln/debugger.h>
#include <stdio.h>
#include <stdlib.h>

int isDebuggerActive(void) { return 1; }

int init(struct ClkilnCapabilities* capabilities) {
  return capabilities->version != CLKILN_DEBUGGER_VERSION || getenv("EXAMPLE_INIT_FAILS") != NULL;
}

int notifyNewDevice(struct ClkilnNewDevice* device) {
  return printf("debugger: new device, version %u\n", device->version) < 0;
}

int getDebuggerOption(struct ClkilnOption* option) {
  if (option->name != CLKILN_IS_OPTIMIZATION_DISABLED) return 0;
  snprintf(option->value, option->capacity, "1");
  return 1;
}

int notifySourceCode(struct ClkilnSource* source) {
  const char* name = getenv("EXAMPLE_SOURCE_NAME");
  if (name != NULL) snprintf(source->file_name, source->file_name_capacity, "%s", name);
  return printf("debugger: source of %u bytes\n", source->size) < 0;
}

int notifyKernelDebugData(struct ClkilnKernel* kernel) {
  printf("debugger: kernel %s, %u bytes of ISA, %u of DWARF\n", kernel->name, kernel->isa_size, kernel->dwarf_elf_size);
  if (kernel->dwarf_elf_size == 0) return 0;
  FILE* file = fopen("kernel.elf", "wb");
  if (file == NULL) return 1;
  fwrite(kernel->dwarf_elf, 1, kernel->dwarf_elf_size, file);
  return fclose(file);
}

int notifyDeviceDestruction(struct ClkilnDeviceDestruction* device) {
  return printf("debugger: device gone, version %u\n", device->version) < 0;
}
