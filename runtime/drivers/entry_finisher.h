// What one driver's binaries need before they serve as entries. As it stands, this class suits those that need nothing.
#pragma once

#include "runtime/drivers/piece_shelf.h"
#include "runtime/model/driver_file.h"
#include "runtime/model/recipe.h"
#include "runtime/support/opencl.h"

namespace clkiln {

class EntryFinisher {
 public:
  /// What the driver would still compile after loading its own binary of an executable.
  enum class Lack { nothing, launch_code, machine_code };
  virtual Lack lack() const { return Lack::nothing; }

  /// Mends a binary whose loading would give another program than `recipe` did. Throws Error if it cannot.
  virtual std::string mended(std::string binary, const Recipe& /*recipe*/) const { return binary; }
  /// Undoes that for an application, which is to get the driver's own binary. Empty if there is nothing to undo.
  virtual std::string unmended(std::string_view /*binary*/, const Recipe& /*recipe*/) const { return {}; }
  /// `binary` such that the driver's own cache gets `log` along with the code. Empty if it stays as it is.
  virtual std::string with_log(std::string_view /*binary*/, const std::string& /*log*/) const { return {}; }

  // For Lack::launch_code.

  /// The binary of an executable, with the code for `shapes` and for launches so far, and only `with_generic` the
  /// code for any launch. Empty where that cannot be done, and outside the worker for any `shapes`. The program gives
  /// this binary from then on.
  virtual std::string lean_binary(const Dispatch& /*cl*/, cl_program /*program*/, cl_device_id /*device*/,
                                  const Strings& /*shapes*/, bool /*with_generic*/) const {
    return {};
  }
  /// Leaves `binary` without the code for launches, and returns that. It does nothing where `watch_launches` could not
  /// bring that back.
  virtual DriverFiles take_pieces_out(const Dispatch& /*cl*/, cl_device_id /*device*/, std::string& /*binary*/) const {
    return {};
  }
  /// From now on, the driver takes the code for launches of `binary` from `shelf`, and puts new code there.
  virtual void watch_launches(const Dispatch& /*cl*/, cl_device_id /*device*/, std::string_view /*binary*/,
                              const std::shared_ptr<PieceShelf>& /*shelf*/) const {}
  /// A lean binary as the driver would have given it. It compiles only what neither `shelf` nor the driver's
  /// `own_cache` has. Throws Error if that fails.
  virtual std::string full_binary(const Dispatch& /*cl*/, cl_context /*context*/, cl_device_id /*device*/,
                                  std::string_view lean, const char* /*options*/, PieceShelf& /*shelf*/,
                                  const std::string& /*own_cache*/) const {
    return std::string(lean);
  }
  /// All that the driver at `library` compiles launches from, such that it is equal for builds that will give equal
  /// code. Empty, or it throws Error, if that cannot be had.
  virtual std::string intermediate_code(std::string_view /*binary*/, const std::string& /*library*/) const {
    return {};
  }
};

inline constexpr EntryFinisher no_finishing;

}  // namespace clkiln
