# shellcheck shell=sh
OPENCL_LAYERS=$(printf '%s\n' "${OPENCL_LAYERS:-}" | tr : '\n' | grep -vxF "$CONDA_PREFIX/lib/libclkiln.so" | paste -sd : -) || true
[ -n "$OPENCL_LAYERS" ] || unset OPENCL_LAYERS
