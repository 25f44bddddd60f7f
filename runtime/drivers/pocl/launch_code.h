// PoCL compiles each kernel again for each shape of launch, and once more for launches of any shape. Each result is a
// file such as /k/16-1-1-goffs0/k.so in the program's folder of PoCL's own cache, and each is one piece.
#pragma once

#include "runtime/drivers/piece_shelf.h"
#include "runtime/model/driver_file.h"

namespace clkiln {

/// From now on, the PoCL in `library` exchanges the files of `binary` with `shelf`, for as long as that lives.
void exchange_code(const std::string& library, std::string_view binary, const std::shared_ptr<PieceShelf>& shelf);

/// Leaves `binary` without any file of a kernel's, and returns those that are whole code.
DriverFiles take_code_out(std::string& binary);
/// `binary` with those of `files` that are code which its kernels lack.
std::string with_code(std::string_view binary, const DriverFiles& files);
/// The whole code that PoCL's own cache has for the kernels of `binary`.
DriverFiles code_in_own_cache(std::string_view binary, const std::string& own_cache);

}  // namespace clkiln
