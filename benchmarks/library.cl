// A library: of its six kernels, an application launches only k.
#define KERNEL(name, function)                          \
  kernel void name(global float* values) {              \
    const size_t i = get_global_id(0);                  \
    float x = values[i];                                \
    for (int n = 0; n < 8; ++n) x = function(x) + 0.5f; \
    values[i] = x;                                      \
  }

KERNEL(k, tanh)
KERNEL(angles, atan)
KERNEL(roots, cbrt)
KERNEL(powers, exp)
KERNEL(logarithms, log)
KERNEL(errors, erf)
