// An entry of version 1 is code, pieces and use in one record. It is taken apart when it is read.
#pragma once

#include "runtime/cache/store/entry.h"
#include "runtime/cache/store/uses.h"
#include "runtime/model/driver_file.h"

namespace clkiln {

struct EntryOfVersion1 {
  static constexpr std::string_view kind = Entry::kind;
  enum class Permission : uint8_t { allowed, refused, is_guess };

  Entry code;
  std::string application;
  Permission permission = Permission::allowed;
  bool machine_code_is_settled = false;
  bool is_lean = false;
  Duration launch_code_time{};
  DriverFiles driver_files;
  CLKILN_FIELDS(code.key, code.key_inputs, application, code.label, code.device, code.step, code.options,
                code.created_at, code.build_time, code.answers, code.binary, code.machine_code, machine_code_is_settled,
                code.input_options, is_lean, code.ahead_of, permission, code.holds_source, code.withheld,
                code.blinded_inputs, code.made_in, launch_code_time, code.normal_key, code.back_end_key,
                code.back_end_log, driver_files)

  /// It carries its pieces. Throws Error if its binary is one that another build had made with its own options.
  Entry entry() &&;
  /// It has the name of the entry, as its recipe has. Nothing for a guess.
  std::optional<Use> use() const;
};

}  // namespace clkiln
