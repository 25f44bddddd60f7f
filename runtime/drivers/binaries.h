// The functions of BinaryFormat, for a binary of any driver.
#pragma once

#include "runtime/drivers/driver_row.h"

namespace clkiln {

std::optional<std::string> options_in(std::string_view binary);
void check_binary(std::string_view binary);
void check_driver_file(std::string_view name, std::string_view bytes);
bool is_whole_file(std::string_view name, std::string_view bytes);
bool is_lean(std::string_view binary);
std::string with_pieces(std::string_view binary, const DriverFiles& pieces);
std::string launch_of_piece(std::string_view name);

}  // namespace clkiln
