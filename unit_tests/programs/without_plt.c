// It is compiled with -fno-plt, as the libraries of Arch Linux and conda-forge are, and so has no table of calls.
#include <unistd.h>

int own_process(void) { return getpid(); }
