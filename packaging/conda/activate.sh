# shellcheck shell=sh
# Switches the layer on, after any others.
case ":${OPENCL_LAYERS:-}:" in
  *":$CONDA_PREFIX/lib/libclkiln.so:"*) ;;
  *) export OPENCL_LAYERS="${OPENCL_LAYERS:+$OPENCL_LAYERS:}$CONDA_PREFIX/lib/libclkiln.so" ;;
esac
