#include "runtime/cache/store/entry_of_version_1.h"

#include "runtime/drivers/binaries.h"

namespace clkiln {

Entry EntryOfVersion1::entry() && {
  const bool may_be_cut_off = !code.back_end_key.empty();
  if (const std::optional<std::string> held = may_be_cut_off ? options_in(code.binary) : std::nullopt) {
    if (trim(without_hidden_macro(*held)) != trim(code.options)) fail("its binary holds the options of another build");
  }
  code.family = may_be_cut_off ? code.back_end_key : code.key;
  // A link goes by the normal forms of its objects, and some that this version took for equal are not.
  if (code.step == Step::compile) code.normal_key.clear();
  code.is_guess = permission == Permission::is_guess;
  code.build_time += launch_code_time;
  if (machine_code_is_settled) driver_files.push_back({machine_code_piece, std::exchange(code.machine_code, {})});
  for (DriverFile& file : driver_files) code.pieces.push_back({code.family, file.name, std::move(file.bytes)});
  return std::move(code);
}

std::optional<Use> EntryOfVersion1::use() const {
  if (permission == Permission::is_guess) return std::nullopt;
  return Use{.entry = code.key,
             .key = code.key,
             .owner = {application},
             .sharing = permission == Permission::allowed ? Sharing::allowed : Sharing::refused,
             .options = joined_options(code.options, code.input_options),
             .name = code.key};
}

}  // namespace clkiln
