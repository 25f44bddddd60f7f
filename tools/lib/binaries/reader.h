// What can be read from one driver's binaries, for people and for checks.
#pragma once

#include <map>
#include "runtime/drivers/driver_row.h"
#include "tools/lib/binaries/code.h"
#include "tools/lib/binaries/kernel_info.h"

namespace clkiln {

/// The name and the bytes of each.
using BinaryParts = std::vector<std::pair<std::string, std::string>>;

/// A function finds nothing in the binary of another driver, and throws Error for one that is damaged.
class BinaryReader {
 public:
  /// The pieces that hold code or constants, of a binary that the driver's format recognises. Nothing if that is one
  /// piece.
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
};

const BinaryReader& reader_for(const DriverRow& row);

}  // namespace clkiln
