#include "runtime/drivers/intel_gpu/targets.h"

#include <algorithm>
#include <array>

#include "runtime/model/options.h"
#include "runtime/support/text.h"

namespace clkiln {
namespace {

#define CLKILN_COMMON "-cl-intel-has-buffer-offset-arg -D__IMAGE_SUPPORT__=1 -fpreserve-vec3-type"
constexpr std::string_view emulate_division = "-cl-intel-force-emu-sp-int32divrem";

// clang-format off
constexpr std::array targets{
    TargetRow{"bdw", "1602 16*", 16, 11, 0, 3, 8, 7, 80, false, "-D__IMAGE_SUPPORT__=1 -fpreserve-vec3-type", "",
              "fp64 subgroups cl2 images cl2-images pipes"},
    TargetRow{"skl", "1902 19*", 18, 12, 9, 3, 8, 7, 83.333F, true, CLKILN_COMMON, "",
              "fp64 subgroups cl2 images cl2-images pipes motion cl2-motion"},
    TargetRow{"bxt", "9906 9907 9908 0a84 1a84 1a85 5a84 5a85", 22, 12, 0, 3, 6, 6, 52.083F, true,
              "-m32 " CLKILN_COMMON, "", "fp64 images motion"},
    TargetRow{"icllp", "ff05 8a5*", 26, 15, 0, 8, 8, 7, 83.333F, true, CLKILN_COMMON, "",
              "subgroups cl2 images cl2-images pipes motion cl2-motion local-blocks"},
    TargetRow{"tgllp", "ff20 9a4* 9a59 9a6* 9a7*", 29, 18, 0, 6, 16, 7, 83.333F, false, CLKILN_COMMON, emulate_division,
              "cl2 images cl2-images local-blocks"},
    TargetRow{"dg1", "4905 4906 4907 4908", 1210, 18, 0, 6, 16, 7, 83.333F, false, CLKILN_COMMON, emulate_division,
              "cl2 images cl2-images local-blocks"},
    TargetRow{"adlp", "46a0 46a* 46b* 46c* 462*", 32, 18, 0, 8, 16, 7, 83.333F, false, CLKILN_COMMON, "",
              "cl2 images cl2-images local-blocks"},
    TargetRow{"xe_hp_sdv", "0201 020* 0210", 1250, 0xc05, 4, 4, 5, 8, 83.333F, false, CLKILN_COMMON, "",
              "fp64 cl2 images cl2-images local-blocks matrices"},
    TargetRow{"dg2", "4f80 4f8* 569* 56a* 56b* 56c*", 1270, 0xc07, 0, 4, 5, 8, 83.333F, false,
              CLKILN_COMMON " -cl-store-cache-default=7 -cl-load-cache-default=4", "",
              "cl2 images cl2-images local-blocks matrices properties"},
    TargetRow{"pvc", "0bd5 0bd*", 1271, 0xc08, 7, 4, 5, 8, 83.333F, false,
              "-cl-intel-greater-than-4GB-buffer-required -cl-intel-has-buffer-offset-arg -fpreserve-vec3-type "
              "-cl-store-cache-default=2 -cl-load-cache-default=4", "",
              "fp64 subgroups cl2 local-blocks matrices properties named-barriers"},
};
// clang-format on
#undef CLKILN_COMMON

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

const TargetRow& row_named(std::string_view name) {
  Strings names;
  for (const TargetRow& row : targets) {
    if (row.name == name) return row;
    names.emplace_back(row.name);
  }
  fail("there is no target {}; there are {}", name, join(names, ", "));
}

}  // namespace

const TargetRow& row_of(const Target& target) { return row_named(target.name); }

std::string internal_options_for(const Target& target, std::string_view options, bool with_extensions) {
  const TargetRow& row = row_of(target);
  std::string text = joined_options("-ocl-version=300", row.internal_options);
  if (target.revision == 0) text = joined_options(text, row.internal_options_at_revision_0);
  if (target.zebin) text += " -cl-intel-allow-zebin";
  if (!with_extensions) return text;
  const int major = language_version(options) / 10;
  const std::string more = major == 2 ? "cl_khr_3d_image_writes" : major > 2 ? target.features : "";
  return fmt::format("{} -cl-ext=-all,+{} ", text, join(split(target.extensions + " " + more, " "), ",+"));
}

std::span<const TargetRow> target_table() { return targets; }

Target target_named(std::string_view name) {
  const TargetRow& row = row_named(name);
  Target target{std::string(name), static_cast<uint32_t>(std::stoul(std::string(row.device_ids), nullptr, 16)),
                row.revision};
  for (const Ability& ability : abilities) {
    if (ability.name != "all" && !matches_any(row.abilities, ability.name)) continue;
    target.extensions = joined_options(target.extensions, ability.extensions);
    for (const std::string& feature : split(ability.features, " ")) target.features += " __opencl_c_" + feature;
  }
  return target;
}

const TargetRow* target_with_id(uint32_t device_id) {
  const std::string id = fmt::format("{:04x}", device_id);
  const auto* row = std::ranges::find_if(targets, [&](const TargetRow& r) { return matches_any(r.device_ids, id); });
  return row == targets.end() ? nullptr : row;
}

}  // namespace clkiln
