// What one driver's binaries need before they serve as entries. As it stands, this class suits those that need nothing.
#pragma once

#include <functional>
#include "runtime/drivers/piece_shelf.h"
#include "runtime/model/driver_file.h"
#include "runtime/model/kernel_family.h"
#include "runtime/model/recipe.h"
#include "runtime/support/opencl.h"

namespace clkiln {

/// A lean binary, and where the driver can compile more of it.
struct LeanProgram {
  const Dispatch& cl;
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  std::string_view binary;
  const char* options = nullptr;
};

/// Makes the code for these launches, each of which is KERNEL/SHAPE. What it does not return is on the shelf.
using CodeMaker = std::function<DriverFiles(const Strings& launches)>;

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

  /// Whether a process's first build takes several times as long as a worker's later one, with its lean binary.
  virtual bool starts_slowly(const Dispatch& /*cl*/, cl_device_id /*device*/) const { return false; }
  /// The binary of an executable, with no more code than it has had so far. Empty where that cannot be done. The
  /// program gives this binary from then on.
  virtual std::string lean_binary(const Dispatch& /*cl*/, cl_program /*program*/, cl_device_id /*device*/) const {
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
  /// For each kernel, the launch that stands for any.
  virtual Strings generic_launches(std::string_view /*binary*/) const { return {}; }
  /// What the piece for `launch` is called, as far as that can be told.
  virtual std::string piece_for(const std::string& /*launch*/) const { return {}; }
  /// Has the driver compile for `launches`, and returns the code of their kernels. Only the worker can do that for
  /// other than generic ones. Throws Error if it fails.
  virtual DriverFiles compile_launches(const LeanProgram& /*program*/, const Strings& /*launches*/) const { return {}; }
  /// A lean binary as the driver would have given it. `make` gets what neither `shelf` nor the driver's `own_cache`
  /// has. Throws Error if code is missing even so.
  virtual std::string full_binary(std::string_view lean, PieceShelf& /*shelf*/, const std::string& /*own_cache*/,
                                  const CodeMaker& /*make*/) const {
    return std::string(lean);
  }
  /// Whether our tests have shown for this version that kernels with equal inputs get equal code.
  virtual bool is_known_to_compile_kernels_apart(const std::string& /*version*/) const { return false; }
  /// For each kernel, a digest of the part of `binary` that the driver at `library` compiles it from. Throws Error if
  /// that cannot be bounded.
  virtual KernelFamilies kernel_inputs(std::string_view /*binary*/, const Recipe& /*recipe*/,
                                       const std::string& /*library*/) const {
    return {};
  }
};

inline constexpr EntryFinisher no_finishing;

}  // namespace clkiln
