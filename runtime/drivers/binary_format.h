// What the cache must know of one driver's binaries. As it stands, this class suits those that are plain ELF files.
#pragma once

#include <map>

#include "runtime/model/answers.h"
#include "runtime/model/driver_file.h"
#include "runtime/model/recipe.h"

namespace clkiln {

inline constexpr std::string_view any_launch = "any";

/// A function finds nothing in the binary of another driver, and throws Error for one that is damaged.
class BinaryFormat {
 public:
  /// For a format other than ELF.
  virtual bool recognises(std::string_view /*bytes*/) const { return false; }
  /// The options of its build, if the binary holds them.
  virtual std::optional<std::string> options(std::string_view /*binary*/) const { return std::nullopt; }
  /// The same binary with others in their place.
  virtual std::string with_options(std::string binary, const std::string& /*options*/) const { return binary; }

  /// Mends a binary whose loading would give another program than `recipe` did. Throws Error if it cannot.
  virtual std::string mended(std::string binary, const Recipe& /*recipe*/) const { return binary; }
  /// Undoes that for an application, which is to get the driver's own binary. Empty if there is nothing to undo.
  virtual std::string unmended(std::string_view /*binary*/, const Recipe& /*recipe*/) const { return {}; }
  /// `binary` such that the driver's own cache gets `log` along with the code. Empty if it stays as it is.
  virtual std::string with_log(std::string_view /*binary*/, const std::string& /*log*/) const { return {}; }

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
