#include "runtime/drivers/pocl/bitcode.h"

#include <memory>
#include <utility>

#include "runtime/support/os/libraries.h"

namespace clkiln::pocl {
namespace {

/// A function of LLVM's interface for C. Throws Error if there is none.
template <typename Function>
Function* llvm_function(const std::string& library, const char* name) {
  void* address = exported_by(library, name);
  if (address == nullptr) fail("it has no {}", name);
  return reinterpret_cast<Function*>(address);
}

using Handle = std::unique_ptr<void, void (*)(void*)>;

/// PoCL 3 links all tables of its mathematical functions into each program. LLVM takes 10 ms to print their numbers.
void drop_unused_tables(void* module, const std::string& library) {
  if (llvm_function<unsigned(void*, const char*)>(library, "LLVMGetNamedMetadataNumOperands")(module, "spirv.Source") >
      0)
    return;
  const auto next_of = llvm_function<void*(void*)>(library, "LLVMGetNextGlobal");
  const auto first_use_of = llvm_function<void*(void*)>(library, "LLVMGetFirstUse");
  const auto linkage_of = llvm_function<int(void*)>(library, "LLVMGetLinkage");
  const auto name_of = llvm_function<const char*(void*)>(library, "LLVMGetValueName");
  const auto drop = llvm_function<void(void*)>(library, "LLVMDeleteGlobal");
  constexpr int internal_linkage = 8;
  for (void* next = llvm_function<void*(void*)>(library, "LLVMGetFirstGlobal")(module); next != nullptr;) {
    void* variable = std::exchange(next, next_of(next));
    if (linkage_of(variable) != internal_linkage || first_use_of(variable) != nullptr ||
        contains(name_of(variable), "."))
      continue;
    void* type = llvm_function<void*(void*)>(library, "LLVMGlobalGetValueType")(variable);
    const Handle words(llvm_function<void*(void*)>(library, "LLVMPrintTypeToString")(type),
                       llvm_function<void(void*)>(library, "LLVMDisposeMessage"));
    if (matches_any({"* x float]", "* x double]", "* x float>]", "* x double>]"},
                    static_cast<const char*>(words.get())))
      drop(variable);
  }
}

}  // namespace

std::string text_of_bitcode(std::string_view bitcode, const std::string& library, Optimiser optimiser) {
  // LLVM would verify such a module, and end the process over a fault. Its debug information spans all kernels anyway.
  if (find_in(bitcode, "Debug Info Version") != std::string_view::npos) fail("it has debug information");
  const auto disposer = [&](const char* name) { return llvm_function<void(void*)>(library, name); };
  const auto dispose_of_context = disposer("LLVMContextDispose");
  const auto dispose_of_buffer = disposer("LLVMDisposeMemoryBuffer");
  const auto dispose_of_module = disposer("LLVMDisposeModule");
  const auto make_buffer =
      llvm_function<void*(const char*, size_t, const char*, int)>(library, "LLVMCreateMemoryBufferWithMemoryRange");
  // Its successor ends the process on an error.
  const auto parse = llvm_function<int(void*, void*, void**, char**)>(library, "LLVMParseBitcodeInContext");

  const Handle context(llvm_function<void*()>(library, "LLVMContextCreate")(), dispose_of_context);
  using Listener = void (*)(void*, void*);
  const Listener prints_nothing = [](void* /*diagnostic*/, void* /*data*/) {};
  llvm_function<void(void*, Listener, void*)>(library, "LLVMContextSetDiagnosticHandler")(context.get(), prints_nothing,
                                                                                          nullptr);
  const Handle input(make_buffer(bitcode.data(), bitcode.size(), "", 0), dispose_of_buffer);
  void* parsed = nullptr;
  if (parse(context.get(), input.get(), &parsed, nullptr) != 0) fail("its LLVM does not read its bitcode");
  const Handle module(parsed, dispose_of_module);
  if (optimiser == Optimiser::runs) drop_unused_tables(parsed, library);
  const Handle text(llvm_function<void*(void*)>(library, "LLVMPrintModuleToString")(parsed),
                    disposer("LLVMDisposeMessage"));
  return static_cast<const char*>(text.get());
}

}  // namespace clkiln::pocl
