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
#include "runtime/support/os/system.h"

namespace clkiln::pocl {
namespace {

constexpr std::string_view generic_shape = "0-0-0";
/// While it makes a binary, PoCL compiles each kernel for the generic shape, and then for each one in this list.
constexpr const char* shapes_variable = "POCL_BINARY_SPECIALIZE_WG";
constexpr const char* compiling_function = "pocl_check_kernel_dlhandle_cache";
constexpr size_t room_for_shapes = 1 << 14;
constexpr size_t longest_pocl_path = 1 << 13;

/// For each compile that this thread is about to be asked for, whether it is wanted.
thread_local std::deque<bool>* wanted = nullptr;

void* function_of_pocl(const char* name) {
  for (const std::string& library : loaded_libraries()) {
    if (name_of(library).starts_with("libpocl.so")) return exported_by(library, name);
  }
  return nullptr;
}

bool is_shape(const std::string& text) {
  const std::string sizes = replace_all(replace_all(text, "-goffs0", ""), "-smallgrid", "");
  return sizes.find_first_not_of("0123456789-") == std::string::npos && numbers_in(sizes).size() == 3 &&
         std::ranges::max(numbers_in(sizes)) <= 1 << 16 && text != generic_shape;
}

/// While it lives, PoCL finds `shapes` in its variable.
class ShapeList {
 public:
  explicit ShapeList(const Strings& shapes) {
    static std::string& assignment =
        *new std::string(fmt::format("{}={}", shapes_variable, std::string(room_for_shapes, ',')));
    lend_variable(assignment);
    // PoCL 3 keeps a copy of the first value that it sees, so that is what must change.
    const auto read = reinterpret_cast<char* (*)(const char*, const char*)>(function_of_pocl("pocl_get_string_option"));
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

}  // namespace

/// See tools/worker/pocl_interposed.c.
extern "C" void* clkiln_compile_for_pocl(void* command, int retain, int specialise) {
  static auto* const real = reinterpret_cast<decltype(clkiln_compile_for_pocl)*>(function_of_pocl(compiling_function));
  const bool skip = wanted != nullptr && !wanted->empty() && !wanted->front();
  if (wanted != nullptr && !wanted->empty()) {
    wanted->push_back(wanted->front());  // each query for the binary or its size goes through them all
    wanted->pop_front();
  }
  return skip ? command : real(command, retain, specialise);  // PoCL 7 takes null for a failure
}

std::string lean_binary(const Dispatch& cl, cl_program program, cl_device_id device, const Strings& shapes,
                        bool with_generic) {
  void* const first = first_symbol_named(compiling_function);
  if (first == nullptr || first == function_of_pocl(compiling_function) || !variable(shapes_variable).empty())
    return {};
  Strings list;
  for (const std::string& shape : shapes) {
    if (is_shape(name_of(shape)) && std::ranges::count(list, name_of(shape)) == 0 && list.size() < room_for_shapes / 64)
      list.push_back(name_of(shape));
  }
  std::deque<bool> compiles;
  for (const std::string& kernel : kernel_names(cl, program)) {
    compiles.push_back(with_generic);
    for (const std::string& shape : list) compiles.push_back(std::ranges::count(shapes, kernel + "/" + shape) > 0);
  }
  const ShapeList listed(list);
  wanted = &compiles;
  const std::unique_ptr<std::deque<bool>, void (*)(void*)> reset_at_the_end(wanted, [](void*) { wanted = nullptr; });
  return binaries_of(cl, program, {device}).at(0);
}

bool is_lean(std::string_view binary) {
  if (!unknown_pocl_version(binary).empty()) return false;
  return std::ranges::any_of(PoclBinary(binary).kernels, [](const PoclBinary::Kernel& kernel) {
    return std::ranges::none_of(kernel.paths,
                                [](std::string_view path) { return name_of(folder_of(path)) == generic_shape; });
  });
}

std::string full_binary(const Dispatch& cl, cl_context context, cl_device_id device, std::string_view lean,
                        const char* options) {
  // PoCL leaves this step out for a program that came as a binary, though that holds the bitcode which it takes.
  // Making a program of the bare bitcode instead would link the built-in functions twice, which crashes PoCL 3.
  const auto compile_all =
      reinterpret_cast<int (*)(cl_program, cl_uint)>(function_of_pocl("pocl_driver_build_poclbinary"));
  const auto path_of_bitcode =
      reinterpret_cast<void (*)(char*, cl_program, unsigned)>(function_of_pocl("pocl_cache_program_bc_path"));
  const PoclBinary binary(lean);
  if (compile_all == nullptr || path_of_bitcode == nullptr || binary.bitcode.empty())
    fail("this PoCL cannot complete it");
  const auto* bytes = reinterpret_cast<const unsigned char*>(lean.data());
  const size_t size = lean.size();
  const OwnedProgram program(cl, cl.clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr));
  if (!program || cl.clBuildProgram(program.get(), 1, &device, options, nullptr, nullptr) != CL_SUCCESS)
    fail("PoCL does not take its own binary");
  std::array<char, longest_pocl_path> path{};
  path_of_bitcode(path.data(), program.get(), 0);
  const std::string folder = folder_of(path.data());
  // PoCL ends the process if it cannot write its code.
  if (!exists(path.data()) || !folder.ends_with(binary.folder) || !may_write(folder))
    fail("PoCL's own cache cannot be written");
  if (compile_all(program.get(), 0) != CL_SUCCESS) fail("PoCL does not compile its own bitcode");
  std::string full = add_launch_code(lean, lean, folder.substr(0, folder.size() - binary.folder.size()));
  if (full.empty() || is_lean(full)) fail("PoCL has not left the code in its own cache");
  return full;
}

Strings launch_shapes(std::string_view binary) {
  std::set<std::string> shapes;
  for (const auto& kernel :
       unknown_pocl_version(binary).empty() ? PoclBinary(binary).kernels : std::vector<PoclBinary::Kernel>()) {
    for (const std::string_view path : kernel.paths) {
      if (const std::string shape = name_of(folder_of(path)); is_shape(shape))
        shapes.insert(fmt::format("{}/{}", kernel.name, shape));
    }
  }
  return {shapes.begin(), shapes.end()};
}

}  // namespace clkiln::pocl
