// A small program of ordinary shape: a few kernels, of which the application launches one.
float shape(float x) { return sin(x) * exp(-x * x) + pow(fabs(x), 0.3f); }

kernel void k(global float* values) {
  local float tile[16];
  const size_t i = get_local_id(0);
  tile[i] = shape(values[get_global_id(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int j = 0; j < 16; ++j) sum += tile[j] * cos((float)(i * j));
  values[get_global_id(0)] = sum;
}

kernel void product(global const float* a, global const float* b, global float* c, int n) {
  const size_t row = get_global_id(0), column = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += a[row * n + i] * b[i * n + column];
  c[row * n + column] = sum;
}

kernel void smooth(global const float4* in, global float4* out, int width) {
  const size_t i = get_global_id(0) + width;
  out[i] = log1p(in[i - width] + in[i - 1] + in[i] + in[i + 1] + in[i + width]) / 5;
}
