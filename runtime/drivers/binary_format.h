// What can be read from one driver's binaries. As it stands, this class suits those that are plain ELF files.
#pragma once

#include <map>

#include "runtime/model/code.h"
#include "runtime/model/kernel_info.h"

namespace clkiln {

/// The name and the bytes of each.
using BinaryParts = std::vector<std::pair<std::string, std::string>>;

/// A function finds nothing in the binary of another driver, and throws Error for one that is damaged.
class BinaryFormat {
 public:
  /// For a format other than ELF.
  virtual bool recognises(std::string_view /*bytes*/) const { return false; }
  /// The pieces that hold code or constants, of a binary that it recognises. Nothing if that is one piece.
  virtual std::optional<BinaryParts> parts(std::string_view /*binary*/) const { return std::nullopt; }
  /// The binaries in an archive for several devices.
  virtual BinaryParts members(std::string_view /*bytes*/) const { return {}; }
  virtual std::optional<ProgramInfo> decode(std::string_view /*bytes*/) const { return std::nullopt; }
  virtual Codes code(std::string_view /*bytes*/) const { return {}; }

  virtual bool holds_spirv() const { return false; }
  virtual std::string spirv(std::string_view /*bytes*/) const { return {}; }

  /// Whether debug data lie apart from the code. They are then given for each kernel by name.
  virtual bool holds_debug_data() const { return false; }
  virtual std::map<std::string, DebugData> debug_data(std::string_view /*binary*/) const { return {}; }

  /// Whether it has code only for some launches, and which those are.
  virtual bool is_lean(std::string_view /*binary*/) const { return false; }
  virtual Strings launch_shapes(std::string_view /*binary*/) const { return {}; }

  /// What `explain` and `doctor` are to say of a binary, if anything.
  virtual std::string remark(std::string_view /*binary*/) const { return {}; }
};

inline constexpr BinaryFormat plain_binaries;

}  // namespace clkiln
