// Asked for a binary, PoCL first compiles generic code for every kernel, which costs up to ten times the build and
// which no launch uses. A lean binary is one without that code. See EntryFinisher and BinaryFormat.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln::pocl {

bool may_leave_code_out(const Dispatch& cl, const DeviceIds& devices);
std::string lean_binary(const Dispatch& cl, cl_program program, cl_device_id device);
bool is_lean(std::string_view binary);
DriverFiles take_pieces_out(const Dispatch& cl, cl_device_id device, std::string& binary);
void watch_launches(const Dispatch& cl, cl_device_id device, std::string_view binary,
                    const std::shared_ptr<PieceShelf>& shelf);
Strings generic_launches(std::string_view binary);
std::string piece_for(const std::string& launch);
DriverFiles compile_launches(const LeanProgram& program, const Strings& launches);
std::string full_binary(std::string_view lean, PieceShelf& shelf, const std::string& own_cache, const CodeMaker& make);
/// It is KERNEL/SHAPE, such as k/16-1-1-goffs0-smallgrid.
std::string launch_of_piece(std::string_view name);

}  // namespace clkiln::pocl
