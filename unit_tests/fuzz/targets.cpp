#include "unit_tests/fuzz/targets.h"

#include "runtime/cache/journal/journal.h"
#include "runtime/cache/key/headers/discovery.h"
#include "runtime/cache/store/store.h"
#include "runtime/cache/store/taking.h"
#include "runtime/drivers/binaries.h"
#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/drivers/intel_gpu/row.h"
#include "runtime/drivers/mesa/file.h"
#include "runtime/drivers/pocl/binary.h"
#include "runtime/drivers/pocl/launch_code.h"
#include "runtime/jobs/job.h"
#include "runtime/support/config_file.h"
#include "runtime/support/envelope.h"
#include "tools/lib/binaries/amd/code_object.h"
#include "tools/lib/binaries/intel_gpu/archive.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"
#include "tools/lib/binaries/kernel_info.h"
#include "tools/lib/binaries/reading.h"
#include "tools/lib/offline/flags_in_force.h"
#include "tools/lib/offline/platform_container.h"
#include "tools/lib/replay/array_files.h"
#include "tools/lib/replay/capture.h"
#include "tools/lib/scheduling/recipe_change.h"
#include "tools/lib/transfer/bundle.h"
#include "tools/lib/transfer/keys.h"
#include "tools/lib/upkeep/opening_jobs.h"

namespace clkiln {
namespace {

/// For the readers that take a path.
std::string in_a_file(const std::string& bytes, std::string_view name = "input") {
  static const TemporaryFolder folder;
  replace_file(path_from(folder.path(), name), bytes);
  return path_from(folder.path(), name);
}

}  // namespace

const std::map<std::string, void (*)(const std::string&)>& fuzz_targets() {
  using Bytes = const std::string&;
  static const std::map<std::string, void (*)(Bytes)> targets{
      {"headers", [](Bytes b) { discover_headers({.sources = {b}}, "", {}); }},
      {"options",
       [](Bytes b) {
         RecipeChange({.options = b.substr(b.size() / 3)}, {.options = b.substr(0, b.size() / 2)})
             .applied_to({.options = b});
         flags_in_force(without_options(b, b.substr(b.size() / 2)));
         discover_headers({.sources = {"#include A"}, .options = b}, "", {});
       }},
      {"config", [](Bytes b) { parse_config(b, "config"); }},
      {"envelope",
       [](Bytes b) {
         unseal_all(Event::kind, b);
         open_entry(b);
       }},
      {"entry",
       [](Bytes b) {
         Entry entry = open_entry(seal(Entry::kind, b, 1));
         give_own_options(entry, {.options = b.substr(0, b.size() % 40)}, intel_gpu_row);
         open_entry(seal(entry));
       }},
      {"use",
       [](Bytes b) {
         const Use use = unseal<Use>(b.substr(0, sealed_size(b)));
         open_use(b, name_of_use(use.entry, use.owner));
       }},
      {"mesa-file", [](Bytes b) { check_mesa_file(b); }},
      {"host-code", [](Bytes b) { check_host_code(b); }},
      {"records",
       [](Bytes b) {
         open_job(seal("JOB ", b, 1 + b.size() % 2));
         unpack<Job>(b);
         unpack<Piece>(b);
         unpack<StoredRecipe>(b);
         unpack<Plan>(b);
       }},
      {"intel",
       [](Bytes b) {
         intel::debug_data_in(b);
         intel::target_of(intel::device_binary_in(b));
         intel::decode_kernels(b);
         intel::with_work_group_rule(std::string(b), {.step = Step::link});
       }},
      {"archive", [](Bytes b) { intel::read_archive(b); }},
      {"amd", [](Bytes b) { amd::decode_code_object(b); }},
      {"code", [](Bytes b) { code_in(b), kernels_of("", {}, b), entry_points_in(spirv_in(b)); }},
      {"pocl",
       [](Bytes b) {
         if (PoclBinary(b).write() != b) throw std::logic_error("it is not written back as it was read");
         std::string lean = b;
         const DriverFiles code = take_code_out(lean);
         check_pocl_binary(with_code(lean, code));
       }},
      {"container", [](Bytes b) { read_platform_container(b); }},
      {"bundle", [](Bytes b) { read_bundle(in_a_file(b), [](const BundleMember&) {}); }},
      {"launch", [](Bytes b) { read_capture(folder_of(in_a_file(b, launch_file))); }},
      {"array", [](Bytes b) { read_array(in_a_file(b)); }},
      {"keys", [](Bytes b) { KeyRing("", {in_a_file(b)}).verify("key", b); }},
  };
  return targets;
}

}  // namespace clkiln
