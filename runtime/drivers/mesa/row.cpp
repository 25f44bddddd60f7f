// Mesa's OpenCL driver.

#include "runtime/drivers/driver_row.h"
#include "runtime/drivers/mesa/file.h"
#include "runtime/support/byte_reader.h"

namespace clkiln {
namespace {

constexpr std::initializer_list<Names> rusticl_harmless_variables{
    // They choose devices and threads.
    {"RUSTICL_ENABLE", "LP_NUM_THREADS", "RUST_MIN_STACK"},
    // They place its own cache, and turn it off.
    {"MESA_SHADER_CACHE_DIR", "MESA_SHADER_CACHE_DISABLE", "MESA_SHADER_CACHE_MAX_SIZE", "MESA_SHADER_CACHE_SHOW_STATS",
     "MESA_GLSL_CACHE_DIR", "MESA_GLSL_CACHE_DISABLE", "MESA_GLSL_CACHE_MAX_SIZE", "MESA_DISK_CACHE_SINGLE_FILE",
     "MESA_DISK_CACHE_MULTI_FILE", "MESA_DISK_CACHE_DATABASE", "MESA_DISK_CACHE_DATABASE_NUM_PARTS",
     "MESA_DISK_CACHE_DATABASE_EVICTION_SCORE_2X_PERIOD", "MESA_DISK_CACHE_READ_ONLY_FOZ_DBS",
     "MESA_DISK_CACHE_READ_ONLY_FOZ_DBS_DYNAMIC_LIST", "MESA_DISK_CACHE_COMBINE_RW_WITH_RO_FOZ"},
};

class RusticlBinaries : public BinaryFormat {
 public:
  bool recognises(std::string_view bytes) const override {
    return bytes.starts_with("rusticl") ||
           (bytes.starts_with(std::string_view("\1\0\0\0", 4)) && contains(bytes.substr(0, 32), "\x03\x02\x23\x07"));
  }
  void check_file(std::string_view name, std::string_view bytes) const override {
    if (is_name_of_mesa_file(name)) check_mesa_file(bytes);
  }
};
constexpr RusticlBinaries rusticl_binaries;

}  // namespace

extern constexpr DriverRow rusticl_row{
    .name = "rusticl",
    .library = {"libRusticlOpenCL.so*"},
    .compiler =
        {
            // SPIRV-Tools links programs.
            .linked = {"libLLVM*", "libclang*", "libgallium*", "libSPIRV*"},
            // That is libclc, a package of its own, whose functions are inlined into each kernel.
            .endings_of_named_files = {".spv"},
            .clang_folders = {"{folder}/clang", "{prefix}/lib/clang", "/usr/lib/clang",
                              "/usr/lib/llvm-{major}/lib/clang"},
        },
    .environment =
        {
            // Mesa takes each option of its drirc files from the environment too. Those are the ones in lower case.
            // clang-format off
            .variables = {
                "RUSTICL_*", "MESA_*", "GALLIUM_*", "GALLIVM_*", "LP_*", "DRAW_*", "NIR_*", "TGSI_*", "R600_*",
                "LIBGL_ALWAYS_SOFTWARE", "AMD_DEBUG", "ACO_DEBUG", "INTEL_DEBUG", "INTEL_SIMD_DEBUG",
                "INTEL_PRECISE_TRIG", "ZINK_*", "radeonsi_*", "allow_*", "force_*", "glsl_*", "glx_*",
                "glthread_*", "ignore_*", "disable_*", "mesa_*", "pp_*", "transcode_*", "vs_position_*",
                "always_have_depth_buffer", "do_dce_*", "indirect_gl_*", "keep_native_*", "override_vram_size",
                "reuse_gl_names", "alias_shader_extension", "vertex_program_default_out", "zero_invalidated_buffers",
                "RUSTICL_FEATURES", "RUSTICL_CL_VERSION", "RUSTICL_DEVICE_TYPE", "LP_NATIVE_VECTOR_WIDTH"},
            // clang-format on
            .harmless_variables = rusticl_harmless_variables,
            .dump_variables = {"RUSTICL_DEBUG", "CLC_DEBUG", "MESA_SPIRV_DUMP_PATH", "MESA_SPIRV_READ_PATH"},
            .own_cache_off = "MESA_SHADER_CACHE_DISABLE=true",
            .folder_variables = {"MESA_SHADER_CACHE_DIR", "MESA_GLSL_CACHE_DIR"},
        },
    .headers =
        {
            .own_folders = {"$TMPDIR/openclon12", "/tmp/openclon12"},
            .inner_folders = {"/usr/lib/llvm/lib/clang/version/include"},
            .first_headers = {"opencl-c-base.h", "opencl-c.h"},
            // Mesa's shader cache is keyed by the source and options alone.
            .stale_own_cache = true,
        },
    .own_files =
        {
            // Mesa 22 has each Gallium driver in a library of its own.
            .libraries = {"libRusticlOpenCL.so*", "pipe_*.so"},
            .folder = "mesa_shader_cache",
            .places = {"$MESA_SHADER_CACHE_DIR", "$MESA_GLSL_CACHE_DIR", "$XDG_CACHE_HOME", "$HOME/.cache"},
            .database_folder = "mesa_shader_cache_db",
            .layout_variables = {"MESA_DISK_CACHE_MULTI_FILE", "MESA_DISK_CACHE_SINGLE_FILE",
                                 "MESA_DISK_CACHE_DATABASE"},
            .starts_slowly = true,
            .tried_devices = {"llvmpipe*"},
            .tried_versions = {"22.3.*", "25.0.*", "26.*"},
        },
    .options = {.debug_option_trouble = "refuses it"},
    .costs =
        {
            .compiles_on_own_threads = true,
            .calls_back_on_own_thread = true,
        },
    .hazards =
        {
            .may_forget_constants = true,
            .back_end_runs_on_load = true,
            .objects_may_abort = true,
            .objects_give_empty_list = true,
            .loaded_objects_look_unbuilt = true,
        },
    .rebuilds =
        {
            .queues_builds = true,
            .compile_keeps_executable = true,
            .answers_outlast_failure = true,
            .holds_finished_kernels = true,
        },
    .offline = {.source_name_in_logs = "input.cl"},
    .binaries = &rusticl_binaries,
};

/// Until Mesa 25.3, the thread that asks for a step carries it out.
extern constexpr DriverRow middle_rusticl_row = [] {
  DriverRow row = rusticl_row;
  row.below_version = {25, 3};
  row.costs.compiles_on_own_threads = false;
  row.costs.calls_back_on_own_thread = false;
  return row;
}();

/// Until Mesa 24, kernels are compiled only when they are made.
extern constexpr DriverRow early_rusticl_row = [] {
  DriverRow row = middle_rusticl_row;
  row.below_version = {24, 0};
  row.own_files.starts_slowly = false;
  row.hazards.kernels_may_abort = true;
  row.rebuilds.compile_keeps_executable = false;
  row.rebuilds.keeps_old_kernels = true;
  return row;
}();

}  // namespace clkiln
