// Asked for a binary, PoCL first compiles generic code for every kernel, which costs up to ten times the build and
// which no launch uses. A lean binary is one without that code.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln::pocl {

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

bool may_leave_code_out(const Dispatch& cl, const DeviceIds& devices);
/// The binary of an executable, with no more code than it has had so far. Empty where that cannot be done. The program
/// gives this binary from then on.
std::string lean_binary(const Dispatch& cl, cl_program program, cl_device_id device);
bool is_lean(std::string_view binary);
/// Leaves `binary` without the code for launches, and returns that. It does nothing where `watch_launches` could not
/// bring that back.
DriverFiles take_pieces_out(const Dispatch& cl, cl_device_id device, std::string& binary);
/// From now on, PoCL takes the code for launches of `binary` from `shelf`, and puts new code there.
void watch_launches(const Dispatch& cl, cl_device_id device, std::string_view binary,
                    const std::shared_ptr<PieceShelf>& shelf);
/// For each kernel, the launch that stands for any.
Strings generic_launches(std::string_view binary);
/// What the piece for `launch` is called, as far as that can be told.
std::string piece_for(const std::string& launch);
/// Has PoCL compile for `launches`, and returns the code of their kernels. Only the worker can do that for other than
/// generic ones. Throws Error if it fails.
DriverFiles compile_launches(const LeanProgram& program, const Strings& launches);
/// A lean binary as PoCL would have given it. `make` gets what neither `shelf` nor PoCL's `own_cache` has. Throws Error
/// if code is missing even so.
std::string full_binary(std::string_view lean, PieceShelf& shelf, const std::string& own_cache, const CodeMaker& make);
/// It is KERNEL/SHAPE, such as k/16-1-1-goffs0-smallgrid.
std::string launch_of_piece(std::string_view name);

}  // namespace clkiln::pocl
