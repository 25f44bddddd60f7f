#include "tools/lib/binaries/intel_gpu/targets.h"

#include <algorithm>
#include <array>

#include "runtime/model/options.h"
#include "runtime/support/text.h"

namespace clkiln::intel {
namespace {

/// Lists are separated by spaces.
struct EarlyTarget {
  std::string_view name;
  uint32_t device_id;
  uint32_t product;
  uint32_t core;
  uint32_t revision;
  uint32_t subslices;
  uint32_t eus_in_subslice;
  uint32_t threads_in_eu;
  bool preempts_mid_thread;
  std::string_view internal_options;
  /// Names of groups of extensions and features, beyond those that all have.
  std::string_view abilities;
};

#define CLKILN_COMMON "-cl-intel-has-buffer-offset-arg -D__IMAGE_SUPPORT__=1 -fpreserve-vec3-type"

// clang-format off
constexpr std::array early_targets{
    EarlyTarget{"bdw", 0x1602, 16, 11, 0, 3, 8, 7, false, "-D__IMAGE_SUPPORT__=1 -fpreserve-vec3-type",
                "fp64 subgroups cl2 images cl2-images pipes"},
    EarlyTarget{"skl", 0x1902, 18, 12, 9, 3, 8, 7, true, CLKILN_COMMON,
                "fp64 subgroups cl2 images cl2-images pipes motion cl2-motion"},
    EarlyTarget{"bxt", 0x9906, 22, 12, 0, 3, 6, 6, true, "-m32 " CLKILN_COMMON, "fp64 images motion"},
    EarlyTarget{"icllp", 0xff05, 26, 15, 0, 8, 8, 7, true, CLKILN_COMMON,
                "subgroups cl2 images cl2-images pipes motion cl2-motion local-blocks"},
    EarlyTarget{"tgllp", 0xff20, 29, 18, 0, 6, 16, 7, false, CLKILN_COMMON,
                "cl2 images cl2-images local-blocks"},
    EarlyTarget{"dg1", 0x4905, 1210, 18, 0, 6, 16, 7, false, CLKILN_COMMON,
                "cl2 images cl2-images local-blocks"},
    EarlyTarget{"adlp", 0x46a0, 32, 18, 0, 8, 16, 7, false, CLKILN_COMMON, "cl2 images cl2-images local-blocks"},
    EarlyTarget{"xe_hp_sdv", 0x0201, 1250, 0xc05, 4, 4, 5, 8, false, CLKILN_COMMON,
                "fp64 cl2 images cl2-images local-blocks matrices"},
    EarlyTarget{"dg2", 0x4f80, 1270, 0xc07, 0, 4, 5, 8, false,
                CLKILN_COMMON " -cl-store-cache-default=7 -cl-load-cache-default=4",
                "cl2 images cl2-images local-blocks matrices properties"},
    EarlyTarget{"pvc", 0x0bd5, 1271, 0xc08, 7, 4, 5, 8, false,
                "-cl-intel-greater-than-4GB-buffer-required -cl-intel-has-buffer-offset-arg -fpreserve-vec3-type "
                "-cl-store-cache-default=2 -cl-load-cache-default=4",
                "fp64 subgroups cl2 local-blocks matrices properties named-barriers"},
};
// clang-format on
#undef CLKILN_COMMON

constexpr std::array<std::pair<uint32_t, std::string_view>, 16> other_products{{{19, "kbl"},
                                                                                {20, "cfl"},
                                                                                {23, "glk"},
                                                                                {27, "lkf"},
                                                                                {28, "ehl"},
                                                                                {30, "rkl"},
                                                                                {31, "adls"},
                                                                                {33, "adln"},
                                                                                {1272, "mtl"},
                                                                                {1273, "arl"},
                                                                                {1274, "bmg"},
                                                                                {1275, "lnl"},
                                                                                {1300, "ptl"},
                                                                                {1340, "nvls"},
                                                                                {1360, "nvlp"},
                                                                                {1380, "cri"}}};

struct Ability {
  std::string_view name;
  std::string_view extensions;
  std::string_view features = {};
};

constexpr std::array abilities{
    Ability{"all",
            "cl_khr_byte_addressable_store cl_khr_device_uuid cl_khr_fp16 cl_khr_global_int32_base_atomics "
            "cl_khr_global_int32_extended_atomics cl_khr_icd cl_khr_local_int32_base_atomics "
            "cl_khr_local_int32_extended_atomics cl_intel_command_queue_families cl_intel_subgroups "
            "cl_intel_required_subgroup_size cl_intel_subgroups_short cl_khr_spir cl_intel_accelerator "
            "cl_intel_driver_diagnostics cl_khr_priority_hints cl_khr_throttle_hints cl_khr_create_command_queue "
            "cl_intel_subgroups_char cl_intel_subgroups_long cl_khr_il_program cl_intel_mem_force_host_memory "
            "cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot "
            "cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative "
            "cl_khr_subgroup_clustered_reduce cl_intel_device_attribute_query cl_khr_suggested_local_work_size "
            "cl_intel_split_work_group_barrier cl_intel_sharing_format_query",
            "int64"},
    Ability{"fp64", "cl_khr_fp64", "fp64"},
    Ability{"subgroups", "cl_khr_subgroups"},
    Ability{"cl2",
            "cl_intel_spirv_subgroups cl_khr_spirv_no_integer_wrap_decoration cl_intel_unified_shared_memory "
            "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics",
            "atomic_order_acq_rel atomic_order_seq_cst atomic_scope_all_devices atomic_scope_device "
            "generic_address_space program_scope_global_variables work_group_collective_functions subgroups"},
    Ability{"images",
            "cl_intel_planar_yuv cl_intel_packed_yuv cl_khr_image2d_from_buffer cl_khr_depth_images "
            "cl_khr_3d_image_writes cl_intel_media_block_io cl_intel_va_api_media_sharing",
            "3d_image_writes images read_write_images"},
    Ability{"cl2-images", "cl_intel_spirv_media_block_io cl_khr_mipmap_image cl_khr_mipmap_image_writes"},
    Ability{"pipes", "", "pipes"},
    Ability{
        "motion",
        "cl_intel_motion_estimation cl_intel_device_side_avc_motion_estimation cl_intel_advanced_motion_estimation"},
    Ability{"cl2-motion", "cl_intel_spirv_device_side_avc_motion_estimation"},
    Ability{"local-blocks", "cl_intel_subgroup_local_block_io"},
    Ability{"matrices",
            "cl_intel_bfloat16_conversions cl_intel_dot_accumulate cl_intel_subgroup_matrix_multiply_accumulate "
            "cl_intel_subgroup_split_matrix_multiply_accumulate"},
    Ability{"properties", "cl_intel_create_buffer_with_properties"},
    Ability{"named-barriers", "cl_khr_subgroup_named_barrier cl_intel_subgroup_extended_block_read"},
};

/// The first revisions of two GPUs divide wrongly.
std::string_view workaround_for(uint64_t product, uint64_t revision) {
  return revision == 0 && matches_any({"tgllp", "dg1"}, product_name(product)) ? "-cl-intel-force-emu-sp-int32divrem"
                                                                               : "";
}

Strings internal_options_of(const EarlyTarget& row) {
  std::string extensions;
  std::string features;
  for (const Ability& ability : abilities) {
    if (ability.name != "all" && std::ranges::count(split(row.abilities, " "), ability.name) == 0) continue;
    extensions = joined_options(extensions, ability.extensions);
    for (const std::string& feature : split(ability.features, " ")) features += " __opencl_c_" + feature;
  }
  Strings lists;
  for (const std::string& more : Strings{"", "", " cl_khr_3d_image_writes", features}) {
    lists.push_back(fmt::format("-ocl-version=300 {} -cl-ext=-all,+{} ",
                                joined_options(row.internal_options, workaround_for(row.product, row.revision)),
                                join(split(extensions + more, " "), ",+")));
  }
  return lists;
}

}  // namespace

Strings early_target_names() {
  Strings names;
  for (const EarlyTarget& row : early_targets) names.emplace_back(row.name);
  return names;
}

std::optional<Target> early_target(std::string_view name) {
  const auto* row = std::ranges::find(early_targets, name, &EarlyTarget::name);
  if (row == early_targets.end()) return std::nullopt;
  const uint64_t eus = uint64_t{row->subslices} * row->eus_in_subslice;
  return Target{.name = std::string(name),
                .compiler_version = 1,
                .hardware = {{"ProductFamily", row->product},
                             {"RenderCoreFamily", row->core},
                             {"DisplayCoreFamily", row->core},
                             {"DeviceID", row->device_id},
                             {"RevId", row->revision},
                             {"SliceCount", 1},
                             {"MaxSlicesSupported", 1},
                             {"SubSliceCount", row->subslices},
                             {"MaxSubSlicesSupported", row->subslices},
                             {"MaxEuPerSubSlice", row->eus_in_subslice},
                             {"EUCount", eus},
                             {"ThreadCount", eus * row->threads_in_eu},
                             {"FtrGpGpuMidThreadLevelPreempt", row->preempts_mid_thread ? 1U : 0U}},
                .internal_options = internal_options_of(*row)};
}

std::string product_name(uint64_t product) {
  const auto* row = std::ranges::find(early_targets, product, &EarlyTarget::product);
  if (row != early_targets.end()) return std::string(row->name);
  for (const auto& [number, name] : other_products) {
    if (number == product) return std::string(name);
  }
  return {};
}

Strings products_with_core(uint32_t core) {
  Strings names;
  for (const EarlyTarget& row : early_targets) {
    if (row.core == core) names.emplace_back(row.name);
  }
  return names;
}

std::string ip_version_text(uint64_t ip_version) {
  return fmt::format("{}.{}.{}", ip_version >> 22, ip_version >> 14 & 0xff, ip_version & 0x3f);
}

std::string internal_options_for(const Target& target, const Recipe& recipe) {
  // The driver goes by the first -cl-std, though the compiler takes the last. Only a build loses an extension at 1.1.
  const size_t first = std::min(recipe.options.find("-cl-std=CL"), recipe.options.size());
  const int version = language_version(recipe.options.substr(first, recipe.options.find(' ', first) - first));
  const int index = version < 12 && recipe.step == Step::build ? 0 : std::clamp(version / 10, 1, 3);
  std::string text = target.internal_options.at(index);
  if (target.zebin) text = without_options(text, "-cl-intel-disable-zebin") + " -cl-intel-allow-zebin";
  return recipe.step == Step::link ? without_options(text, "-cl-ext=*") : text;
}

std::string options_that_ocloc_lacks(const Target& target) {
  const uint64_t product = target.fact("ProductFamily");
  const bool narrow = matches_any({"bxt", "glk", "lkf", "ehl"}, product_name(product));
  return joined_options(narrow ? "-m32 -fpreserve-vec3-type" : "-fpreserve-vec3-type",
                        workaround_for(product, target.fact("RevId")));
}

}  // namespace clkiln::intel
