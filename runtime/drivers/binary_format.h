// What can be read from one driver's binaries. As it stands, this class suits those that are plain ELF files.
#pragma once

#include <map>

#include "runtime/model/code.h"
#include "runtime/model/driver_file.h"
#include "runtime/model/kernel_info.h"

namespace clkiln {

/// The name and the bytes of each.
using BinaryParts = std::vector<std::pair<std::string, std::string>>;

inline constexpr std::string_view any_launch = "any";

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

  /// The options of its build, if the binary holds them.
  virtual std::optional<std::string> options(std::string_view /*binary*/) const { return std::nullopt; }
  /// The same binary with others in their place.
  virtual std::string with_options(std::string binary, const std::string& /*options*/) const { return binary; }

  /// Throws Error if a file that the driver has put into it is damaged.
  virtual void check(std::string_view /*binary*/) const {}
  /// The same for one file of the driver's own cache, if it is one of this driver's by its name.
  virtual void check_file(std::string_view /*name*/, std::string_view /*bytes*/) const {}

  /// Whether it lacks the code for launches of any shape.
  virtual bool is_lean(std::string_view /*binary*/) const { return false; }
  /// With those of `pieces` that the driver would have put into it.
  virtual std::string with_pieces(std::string_view binary, const DriverFiles& /*pieces*/) const {
    return std::string(binary);
  }
  /// The launch that a piece of this name is for, in the driver's words. It is `any_launch`, or empty if it is for
  /// none.
  virtual std::string launch_of_piece(std::string_view /*name*/) const { return {}; }

  /// What `explain` and `doctor` are to say of a binary, if anything.
  virtual std::string remark(std::string_view /*binary*/) const { return {}; }
};

inline constexpr BinaryFormat plain_binaries;

}  // namespace clkiln
