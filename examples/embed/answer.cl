#include "value.h"

kernel void answer(global int* out) { *out = VALUE; }
