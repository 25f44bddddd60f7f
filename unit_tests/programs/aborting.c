// Preloaded, it crashes a process before that has begun.
#include <stdlib.h>

__attribute__((constructor)) static void crash(void) { abort(); }
