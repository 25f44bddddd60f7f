// Functions that the application asks for by name. Such a function is the driver's own, and no layer sees its calls.
// So for each one that could meet a program, the application gets one of ours.
#include <array>

#include "layer/function_names.h"
#include "layer/layer.h"

namespace clkiln {
namespace {

void* ours_for(const char* name, void* theirs) noexcept;

cl_program CL_API_CALL create_with_il_khr(cl_context context, const void* il, size_t size, cl_int* code_returned) {
  using Create = decltype(&create_with_il_khr);
  auto* create =
      guarded([&] { return reinterpret_cast<Create>(function_of_driver("clCreateProgramWithILKHR", context)); },
              [] { return layer->next.clCreateProgramWithIL; });
  if (create != nullptr) return follow_il(create(context, il, size, code_returned), context, il, size);
  if (code_returned != nullptr) *code_returned = CL_INVALID_CONTEXT;
  return nullptr;
}

void* CL_API_CALL address_for_platform(cl_platform_id platform, const char* name) {
  return ours_for(name, layer->next.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void* CL_API_CALL address(const char* name) { return ours_for(name, layer->next.clGetExtensionFunctionAddress(name)); }

void* CL_API_CALL icd_address_for_platform(cl_platform_id platform, const char* name) {
  void* theirs =
      layer->next.clGetExtensionFunctionAddressForPlatform(platform, "clIcdGetFunctionAddressForPlatformKHR");
  return theirs == nullptr ? nullptr
                           : ours_for(name, reinterpret_cast<decltype(&address_for_platform)>(theirs)(platform, name));
}

/// Null unless the layer has a function of its own by this name.
void* routed(std::string_view name) {
  Dispatch table{};
  route_programs(table);
  route_kernels(table);
  route_extensions(table);
#define CLKILN_FIND(function) \
  if (name == #function) return reinterpret_cast<void*>(table.function);
  CLKILN_ROUTED_FUNCTIONS(CLKILN_FIND)
#undef CLKILN_FIND
  if (name == "clIcdGetFunctionAddressForPlatformKHR") return reinterpret_cast<void*>(icd_address_for_platform);
  return name == "clCreateProgramWithILKHR" ? reinterpret_cast<void*>(create_with_il_khr) : nullptr;
}

// A relay calls a function of any signature, with the program that holds the code in place of the application's.
// Integers and pointers travel in their own registers and then on the stack, so passing too many does no harm.
constexpr size_t relay_count = 64;
constexpr size_t most_arguments = 16;

struct Relayed {
  std::atomic<void*> function;
  /// Null if we know what it does with a program. It is never freed.
  std::atomic<const std::string*> unknown_name;
};
std::array<Relayed, relay_count> relayed;

template <size_t>
using Word = cl_program;
template <size_t>
using Real = double;

/// For a function whose programs we cannot see. From now on the driver's own programs hold the code.
void stop_caching(const std::string& name) {
  if (layer->runtime.unknown_function.exchange(&name) == &name) return;
  layer->background.wait_for(nullptr);
  for (const auto& program : layer->programs.all()) program->leave_to_driver(name.c_str(), Program::Given::handle);
}

/// The programs of ours that `word` points to, if it is the address of a list.
std::vector<std::shared_ptr<Program>> programs_listed_at(cl_program word) {
  std::vector<std::shared_ptr<Program>> programs;
  constexpr uintptr_t lowest_address = 4096;
  const auto address = reinterpret_cast<uintptr_t>(word);
  if (address < lowest_address || address % alignof(cl_program) != 0) return programs;
  for (const auto* element = reinterpret_cast<const cl_program*>(word);; ++element) {
    auto* handle = static_cast<cl_program>(pointer_at(static_cast<const void*>(element)).value_or(nullptr));
    auto program = layer->program_for(handle);
    if (!program) return programs;
    programs.push_back(std::move(program));
  }
}

/// A word that is no argument may look like a program too, which only costs that program its hit.
void leave_programs_to_driver(const std::string& name, std::span<const cl_program> words) {
  for (cl_program word : words) {
    if (const auto program = layer->program_for(word)) program->leave_to_driver(name.c_str(), Program::Given::holder);
  }
  try {
    for (cl_program word : words) {
      for (const auto& program : programs_listed_at(word))
        program->leave_to_driver(name.c_str(), Program::Given::handle);
    }
  } catch (const SystemError&) {
    stop_caching(name);  // a sandbox keeps us from looking for lists
  }
}

void prepare_call(const Relayed& target, const std::array<cl_program, most_arguments>& words) noexcept {
  const std::string* name = target.unknown_name;
  if (name == nullptr) return;
  guarded([&] { leave_programs_to_driver(*name, words); });
  if (layer->instruments) layer->instruments->note_unknown_call(words[0]);
}

cl_program holder_of(cl_program argument) noexcept {
  const auto program = layer->program_for(argument);
  return program ? program->running_state()->holder() : argument;
}

template <size_t... Words, size_t... Reals, size_t... Relays>
std::array<void*, relay_count> make_relays(std::index_sequence<Words...> /*unused*/,
                                           std::index_sequence<Reals...> /*unused*/,
                                           std::index_sequence<Relays...> /*unused*/) {
  using Function = void*(Word<Words>..., Real<Reals>...);
  const auto relay = []<size_t Index>(std::integral_constant<size_t, Index>) -> Function* {
    return [](Word<Words>... words, Real<Reals>... reals) {
      prepare_call(relayed[Index], {words...});
      auto* function = reinterpret_cast<Function*>(relayed[Index].function.load());
      return function(holder_of(words)..., reals...);
    };
  };
  return {reinterpret_cast<void*>(relay(std::integral_constant<size_t, Relays>()))...};
}

void* relay_for(const char* name, void* theirs) {
  static const auto relays = make_relays(std::make_index_sequence<most_arguments>(), std::make_index_sequence<8>(),
                                         std::make_index_sequence<relay_count>());
  for (size_t i = 0; i < relay_count; ++i) {
    void* taken_by = nullptr;
    if (!relayed[i].function.compare_exchange_strong(taken_by, theirs) && taken_by != theirs) continue;
    if (relayed[i].unknown_name == nullptr && !matches_any(functions_on_code, name))
      relayed[i].unknown_name = new std::string(name);
    return relays[i];
  }
  if (layer->runtime.unknown_function == nullptr) stop_caching(*new std::string(name));
  return theirs;
}

void* ours_for(const char* name, void* theirs) noexcept {
  if (name == nullptr || theirs == nullptr) return theirs;
  if (void* ours = layer->instruments ? layer->instruments->function_named(name) : nullptr) return ours;
  if (matches_any(functions_without_code, name)) return theirs;
  if (void* ours = routed(name)) return ours;
  return guarded([&] { return relay_for(name, theirs); }, [&] { return theirs; });
}

}  // namespace

void* function_of_driver(const char* name, cl_context context) {
  const Dispatch& cl = layer->next;
  auto* device = ask(cl.clGetContextInfo, CL_CONTEXT_DEVICES, context).as<cl_device_id>();
  auto* platform = ask(cl.clGetDeviceInfo, CL_DEVICE_PLATFORM, device).as<cl_platform_id>();
  return platform == nullptr ? nullptr : cl.clGetExtensionFunctionAddressForPlatform(platform, name);
}

void route_extensions(Dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = address_for_platform;
  table.clGetExtensionFunctionAddress = address;
}

}  // namespace clkiln
