// PoCL's device libraries call this function of libpocl's to compile a kernel. Only the worker has this file, and
// exports the function, so that lean_binary.cpp can leave compiles out. A PoCL whose devices are built in never calls
// it.

void* clkiln_compile_for_pocl(void* command, int retain, int specialise);

__attribute__((visibility("default"))) void* pocl_check_kernel_dlhandle_cache(void* command, int retain,
                                                                              int specialise) {
  return clkiln_compile_for_pocl(command, retain, specialise);
}
