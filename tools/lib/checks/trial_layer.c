// Stands for somebody else's layer in the differential tester. It adds $TRIAL_LAYER_OPTIONS to each build and compile,
// and puts $TRIAL_LAYER_SOURCE before each source.
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK* Callback)(cl_program, void*);

static const cl_icd_dispatch* below;
static cl_icd_dispatch table;

/// Null if there are none to add.
static char* with_more_options(const char* options) {
  const char* more = getenv("TRIAL_LAYER_OPTIONS");
  char* all = NULL;
  return more != NULL && asprintf(&all, "%s %s", options != NULL ? options : "", more) >= 0 ? all : NULL;
}

static cl_program create(cl_context context, cl_uint count, const char** texts, const size_t* sizes, cl_int* code) {
  const char* start = getenv("TRIAL_LAYER_SOURCE");
  if (start == NULL || count != 1) return below->clCreateProgramWithSource(context, count, texts, sizes, code);
  const char* both[] = {start, texts[0]};
  const size_t both_sizes[] = {strlen(start), sizes != NULL && sizes[0] > 0 ? sizes[0] : strlen(texts[0])};
  return below->clCreateProgramWithSource(context, 2, both, both_sizes, code);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                    Callback callback, void* data) {
  char* all = with_more_options(options);
  const cl_int code = below->clBuildProgram(program, count, devices, all != NULL ? all : options, callback, data);
  free(all);
  return code;
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      cl_uint header_count, const cl_program* headers, const char** names, Callback callback,
                      void* data) {
  char* all = with_more_options(options);
  const cl_int code = below->clCompileProgram(program, count, devices, all != NULL ? all : options, header_count,
                                              headers, names, callback, data);
  free(all);
  return code;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_returned) {
  if (name != CL_LAYER_API_VERSION || (value != NULL && size < sizeof(cl_layer_api_version))) return CL_INVALID_VALUE;
  if (value != NULL) *(cl_layer_api_version*)value = CL_LAYER_API_VERSION_100;
  if (size_returned != NULL) *size_returned = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_returned,
                   const cl_icd_dispatch** table_returned) {
  const cl_uint own_entries = sizeof table / sizeof(void*);
  below = target;
  table.clCreateProgramWithSource = create;
  table.clBuildProgram = build;
  table.clCompileProgram = compile;
  *entries_returned = entries < own_entries ? entries : own_entries;
  *table_returned = &table;
  return CL_SUCCESS;
}
