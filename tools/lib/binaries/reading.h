// What can be read from a binary of any driver.
#pragma once

#include "tools/lib/binaries/reader.h"

namespace clkiln {

/// Whether `bytes` start as the binary of some known driver does.
bool is_driver_binary(std::string_view bytes);

/// Nothing unless a driver's format can read the kernels in `bytes`.
std::optional<ProgramInfo> decode_binary(std::string_view bytes);
/// Decodes `binary` if that can be done, and otherwise uses the driver's answers, and the registers and spills that
/// `machine_code` shows. Spills come from the log too.
KernelInfos kernels_of(std::string_view binary, const ProgramAnswers& answers, std::string_view machine_code = {});
/// The machine code in `binary`, or else its SPIR-V.
Codes code_in(std::string_view binary);
/// Empty if it holds none.
std::string spirv_in(std::string_view binary);
/// For each kernel by name, where the driver keeps that apart from the code.
std::map<std::string, DebugData> debug_data_of(std::string_view binary);
bool is_binary_of(const DriverRow& row, std::string_view bytes);

/// The pieces of a driver's binary that hold code or constants, by name. It leaves out those that only describe them,
/// such as options, symbols and debug data. A binary of no known format is one piece.
std::map<std::string, std::string> comparable_parts(std::string_view binary);

/// The name and binary of each device in a driver's archive for several; none for anything else.
BinaryParts members_of(std::string_view bytes);

}  // namespace clkiln
