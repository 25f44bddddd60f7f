#include "runtime/drivers/pocl/lean_binary.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <set>

#include "runtime/drivers/asking.h"
#include "runtime/drivers/pocl/binary.h"
#include "runtime/drivers/pocl/launch_code.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/resources.h"
#include "runtime/support/os/system.h"

namespace clkiln::pocl {
namespace {

/// While it makes a binary, PoCL compiles each kernel for the generic shape, and then for each one in this list.
constexpr const char* shapes_variable = "POCL_BINARY_SPECIALIZE_WG";
constexpr const char* compiling_function = "pocl_check_kernel_dlhandle_cache";
constexpr const char* compiling_all_function = "pocl_driver_build_poclbinary";
constexpr const char* bitcode_path_function = "pocl_cache_program_bc_path";
constexpr size_t room_for_shapes = 1 << 14;
constexpr size_t longest_pocl_path = 1 << 13;

/// For each compile that this thread is about to be asked for, whether it is wanted.
thread_local std::deque<bool>* wanted = nullptr;

/// While it is set, this thread's queries for a binary compile nothing.
thread_local bool wants_no_code = false;

/// A process can hold two versions of PoCL, such as the system's and a Python wheel's. Each handle starts with the
/// dispatch table of its own.
std::string library_of(const void* handle) {
  return library_holding(*static_cast<const void* const*>(handle)).value_or(Library()).path;
}

void* function_of_pocl(const void* handle, const char* name) {
  const std::string library = library_of(handle);
  return library.empty() ? nullptr : exported_by(library, name);
}

/// For a worker, which has one driver.
void* function_of_only_pocl(const char* name) {
  for (const std::string& library : loaded_libraries()) {
    if (original_library_name(library).starts_with("libpocl.so")) return exported_by(library, name);
  }
  return nullptr;
}

using CompileAll = int (*)(cl_program, cl_uint);

/// What PoCL's devices call before a binary is put together.
CompileAll compile_all_of(cl_program program) {
  return reinterpret_cast<CompileAll>(function_of_pocl(program, compiling_all_function));
}

int compile_all_if_wanted(cl_program program, cl_uint device) {
  return wants_no_code ? CL_SUCCESS : compile_all_of(program)(program, device);
}

/// The program's folder in PoCL's own cache. Empty if that has no bitcode.
std::string folder_with_bitcode(cl_program program) {
  const auto path_of_bitcode =
      reinterpret_cast<void (*)(char*, cl_program, unsigned)>(function_of_pocl(program, bitcode_path_function));
  std::array<char, longest_pocl_path> path{};
  if (path_of_bitcode != nullptr) path_of_bitcode(path.data(), program, 0);
  return exists(path.data()) ? folder_of(path.data()) : "";
}

/// Whether this PoCL has all that we call and change. Whatever it then does otherwise only makes it compile.
bool may_be_patched(const Dispatch& cl, cl_device_id device) {
  const auto type = ask(cl.clGetDeviceInfo, CL_DEVICE_TYPE, device).as<cl_device_type>();
  const std::string library = library_of(device);
  const auto is_exported = [&](const char* name) { return exported_by(library, name) != nullptr; };
  return (type & CL_DEVICE_TYPE_CPU) != 0 && !library.empty() &&
         std::ranges::all_of(Names{compiling_function, compiling_all_function, bitcode_path_function}, is_exported);
}

/// PoCL copies the program's folder into a block of this size, and checks neither that it got one nor that all fits.
bool can_put_binary_together(cl_program program) {
  constexpr size_t size_of_block = 256 << 20;
  const std::string folder = folder_with_bitcode(program);
  return !folder.empty() && size_of_tree(folder) < size_of_block / 2 && can_allocate(2 * size_of_block);
}

std::string binary_without_compiling(const Dispatch& cl, cl_program program, cl_device_id device) {
  const CompileAll compile_all = compile_all_of(program);
  if (compile_all == nullptr || !can_put_binary_together(program)) return {};
  if (!redirect_pointers(reinterpret_cast<void*>(compile_all), reinterpret_cast<void*>(compile_all_if_wanted)))
    return {};
  wants_no_code = true;
  const std::unique_ptr<bool, void (*)(bool*)> reset_at_the_end(&wants_no_code, [](bool* flag) { *flag = false; });
  return binaries_of(cl, program, {device}).at(0);
}

bool is_shape(const std::string& text) {
  const std::string sizes = replace_all(replace_all(text, "-goffs0", ""), "-smallgrid", "");
  return sizes.find_first_not_of("0123456789-") == std::string::npos && numbers_in(sizes).size() == 3 &&
         std::ranges::max(numbers_in(sizes)) <= 1 << 16 && text != generic_shape;
}

/// While it lives, PoCL finds `shapes` in its variable.
class ShapeList {
 public:
  ShapeList(cl_program program, const Strings& shapes) {
    static std::string& assignment =
        *new std::string(fmt::format("{}={}", shapes_variable, std::string(room_for_shapes, ',')));
    lend_variable(assignment);
    // PoCL 3 keeps a copy of the first value that it sees, so that is what must change.
    const auto read =
        reinterpret_cast<char* (*)(const char*, const char*)>(function_of_pocl(program, "pocl_get_string_option"));
    value_ = read != nullptr ? read(shapes_variable, nullptr) : &assignment[assignment.find('=') + 1];
    join(shapes, ",").copy(value_, room_for_shapes);
  }
  ShapeList(const ShapeList&) = delete;
  ShapeList& operator=(const ShapeList&) = delete;
  ~ShapeList() {
    std::memset(value_, ',', room_for_shapes);
    remove_variable(shapes_variable);
  }

 private:
  char* value_;
};

/// Has PoCL compile the kernels of `program` only for `launches`. Without the worker's function in the place of PoCL's,
/// it compiles for any launch instead.
int compile_only(const Strings& launches, const PoclBinary& binary, cl_program program) {
  Strings shapes;
  for (const std::string& launch : launches) {
    const std::string shape = name_of(launch);
    if (is_shape(shape) && std::ranges::count(shapes, shape) == 0 && shapes.size() < room_for_shapes / 64)
      shapes.push_back(shape);
  }
  void* const first = first_symbol_named(compiling_function);
  const bool can_choose = first != nullptr && first != function_of_pocl(program, compiling_function);
  if (shapes.empty() || !can_choose) return compile_all_of(program)(program, 0);
  std::deque<bool> compiles;
  for (const PoclBinary::Kernel& kernel : binary.kernels) {
    const auto is_wanted = [&](std::string_view shape) {
      return std::ranges::count(launches, fmt::format("{}/{}", kernel.name, shape)) > 0;
    };
    compiles.push_back(is_wanted(generic_shape));
    std::ranges::transform(shapes, std::back_inserter(compiles), is_wanted);
  }
  const ShapeList listed(program, shapes);
  wanted = &compiles;
  const std::unique_ptr<std::deque<bool>, void (*)(void*)> reset_at_the_end(wanted, [](void*) { wanted = nullptr; });
  return compile_all_of(program)(program, 0);
}

DriverFiles found_on(PieceShelf& shelf, const Strings& launches) {
  DriverFiles files;
  for (const std::string& launch : launches) {
    std::string name = piece_for(launch);
    if (auto bytes = shelf.find(name)) files.push_back({std::move(name), std::move(*bytes)});
  }
  return files;
}

}  // namespace

/// See tools/worker/pocl_interposed.c.
extern "C" void* clkiln_compile_for_pocl(void* command, int retain, int specialise) {
  static auto* const real =
      reinterpret_cast<decltype(clkiln_compile_for_pocl)*>(function_of_only_pocl(compiling_function));
  const bool is_listed = wanted != nullptr && !wanted->empty();
  const bool skip = is_listed && !wanted->front();
  if (is_listed) wanted->pop_front();
  return skip ? command : real(command, retain, specialise);  // PoCL 7 takes null for a failure
}

/// A user who sets the variable wants those shapes in the binary.
bool may_leave_code_out(const Dispatch& cl, const DeviceIds& devices) {
  const auto is_known = [&](cl_device_id device) { return may_be_patched(cl, device); };
  return variable(shapes_variable).empty() && std::ranges::all_of(devices, is_known);
}

std::string lean_binary(const Dispatch& cl, cl_program program, cl_device_id device) {
  const DeviceIds devices = ask(cl.clGetProgramInfo, CL_PROGRAM_DEVICES, program).array<cl_device_id>();
  return may_leave_code_out(cl, devices) ? binary_without_compiling(cl, program, device) : "";
}

bool is_lean(std::string_view binary) {
  if (!unknown_pocl_version(binary).empty()) return false;
  return std::ranges::any_of(PoclBinary(binary).kernels,
                             [](const PoclBinary::Kernel& kernel) { return !kernel.has_code_for(generic_shape); });
}

DriverFiles take_pieces_out(const Dispatch& cl, cl_device_id device, std::string& binary) {
  const bool is_readable = is_pocl_binary(binary) && unknown_pocl_version(binary).empty();
  return is_readable && may_leave_code_out(cl, {device}) ? take_code_out(binary) : DriverFiles();
}

void watch_launches(const Dispatch& cl, cl_device_id device, std::string_view binary,
                    const std::shared_ptr<PieceShelf>& shelf) {
  const bool is_readable = is_pocl_binary(binary) && unknown_pocl_version(binary).empty();
  if (is_readable && may_be_patched(cl, device)) exchange_code(library_of(device), binary, shelf);
}

Strings generic_launches(std::string_view binary) {
  Strings launches;
  for (const PoclBinary::Kernel& kernel : PoclBinary(binary).kernels) {
    if (!kernel.has_code_for(generic_shape)) launches.push_back(fmt::format("{}/{}", kernel.name, generic_shape));
  }
  return launches;
}

std::string piece_for(const std::string& launch) { return fmt::format("/{}/{}.so", launch, folder_of(launch)); }

DriverFiles compile_launches(const LeanProgram& lean, const Strings& launches) {
  // PoCL compiles all kernels that a binary lists, from the bitcode that it holds. Making a program of the bare bitcode
  // instead would link the built-in functions twice, which crashes PoCL 3.
  PoclBinary binary(lean.binary);
  std::set<std::string, std::less<>> kernels;
  for (const std::string& launch : launches) kernels.insert(folder_of(launch));
  std::erase_if(binary.kernels, [&](const PoclBinary::Kernel& kernel) { return !kernels.contains(kernel.name); });
  if (binary.kernels.empty()) return {};
  const std::string part = binary.write();
  const auto* bytes = reinterpret_cast<const unsigned char*>(part.data());
  const size_t size = part.size();
  const Dispatch& cl = lean.cl;
  const OwnedProgram program(
      cl, cl.clCreateProgramWithBinary(lean.context, 1, &lean.device, &size, &bytes, nullptr, nullptr));
  if (!program || cl.clBuildProgram(program.get(), 1, &lean.device, lean.options, nullptr, nullptr) != CL_SUCCESS)
    fail("PoCL does not take its own binary");
  if (compile_all_of(program.get()) == nullptr || binary.bitcode.empty()) fail("this PoCL cannot complete it");
  const std::string folder = folder_with_bitcode(program.get());
  // PoCL ends the process if it cannot write its code.
  if (!folder.ends_with(binary.folder) || !may_write(folder)) fail("PoCL's own cache cannot be written");
  if (compile_only(launches, binary, program.get()) != CL_SUCCESS) fail("PoCL does not compile its own bitcode");
  return code_in_own_cache(part, folder.substr(0, folder.size() - binary.folder.size()));
}

std::string full_binary(std::string_view lean, PieceShelf& shelf, const std::string& own_cache, const CodeMaker& make) {
  DriverFiles files = found_on(shelf, generic_launches(lean));
  std::ranges::move(code_in_own_cache(lean, own_cache), std::back_inserter(files));
  std::string full = with_code(lean, files);
  if (is_lean(full)) full = with_code(full, make(generic_launches(full)));
  if (is_lean(full)) full = with_code(full, found_on(shelf, generic_launches(full)));
  if (is_lean(full)) fail("PoCL has not left the code in its own cache");
  for (const auto& [path, bytes] : PoclBinary(full).files()) {
    const std::string name(path);
    if (shape_of_code(name) == generic_shape && !shelf.note_use(name)) shelf.add(name, std::string(bytes), 0s);
  }
  return full;
}

std::string launch_of_piece(std::string_view name) {
  if (!is_name_of_code(name)) return {};
  const std::string shape = shape_of_code(name);
  if (shape == generic_shape) return std::string(any_launch);
  return is_shape(shape) ? folder_of(name).substr(1) : "";
}

}  // namespace clkiln::pocl
