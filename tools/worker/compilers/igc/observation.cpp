#include "tools/worker/compilers/igc/observation.h"

#include <cstring>
#include <deque>

#include "runtime/support/os/files.h"
#include "runtime/support/os/libraries.h"
#include "tools/worker/compilers/igc/igc_library.h"

namespace clkiln {
namespace {

using Buffer = CIF::Builtins::BufferSimple;
using CodeType = IGC::CodeType::CodeType_t;

// These only make protected functions accessible.
struct OpenMain : CIF::ICIF {
  using CIF::ICIF::CreateInterfaceImpl;
};
struct OpenBackEnd : IGC::IgcOclDeviceCtx<1> {
  using IGC::IgcOclDeviceCtx<1>::CreateTranslationCtxImpl;
};
struct OpenFrontEnd : IGC::FclOclDeviceCtx<1> {
  using IGC::FclOclDeviceCtx<1>::CreateTranslationCtxImpl;
};
struct OpenTranslation : IGC::FclOclTranslationCtx<1> {
  using IGC::FclOclTranslationCtx<1>::TranslateImpl;
};

/// While it lives, all objects of one class call another function in place of a virtual one.
class Diversion {
 public:
  template <typename Method, typename Function>
  Diversion(const void* object, Method method, Function* replacement, Function*& original) {
    // In the C++ ABI of x86-64, a pointer to a virtual function starts with its offset in the table, plus one.
    uintptr_t offset = 0;
    std::memcpy(&offset, &method, sizeof offset);
    slot_ = *static_cast<void** const*>(object) + (offset - 1) / sizeof(void*);
    if (*slot_ == reinterpret_cast<void*>(replacement)) return;  // several versions may share a class
    original_ = *slot_;
    original = reinterpret_cast<Function*>(original_);
    make_writable(static_cast<void*>(slot_));
    *slot_ = reinterpret_cast<void*>(replacement);
  }
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion() {
    if (original_ != nullptr) *slot_ = original_;
  }

 private:
  void** slot_;
  void* original_ = nullptr;
};

IGC::OclTranslationOutputBase* see_source(void* self, CIF::Version_t version, Buffer* source, Buffer* options,
                                          Buffer* internal_options, Buffer* tracing, uint32_t tracing_count);
IGC::IgcOclTranslationCtxBase* see_hardware(IGC::IgcOclDeviceCtx<1>* self, CIF::Version_t version, CodeType from,
                                            CodeType to);

struct Watch {
  const IgcLibrary& igc;
  Compiles compiles;
  std::vector<ObservedBuild> builds;
  decltype(see_source)* translate = nullptr;
  decltype(see_hardware)* start_back_end = nullptr;
};
Watch* watch = nullptr;

IGC::OclTranslationOutputBase* see_source(void* self, CIF::Version_t version, Buffer* source, Buffer* options,
                                          Buffer* internal_options, Buffer* tracing, uint32_t tracing_count) {
  const auto text = [](Buffer* buffer) {
    return buffer->GetSizeRaw() == 0 ? "" : std::string(before_nul({buffer->GetMemory<char>(), buffer->GetSizeRaw()}));
  };
  watch->builds.push_back({text(options), text(internal_options)});
  if (watch->compiles == Compiles::fail_at_once) return nullptr;
  return watch->translate(self, version, source, options, internal_options, tracing, tracing_count);
}

IGC::IgcOclTranslationCtxBase* see_hardware(IGC::IgcOclDeviceCtx<1>* self, CIF::Version_t version, CodeType from,
                                            CodeType to) {
  if (!watch->builds.empty()) watch->builds.back().hardware = watch->igc.read_hardware(*self);
  return watch->start_back_end(self, version, from, to);
}

// Each version of an interface may be a class of its own, and the caller may have any of them.

void divert_back_end(std::deque<Diversion>& diversions) {
  CIF::CIFMain& main = *watch->igc.back;
  const CIF::InterfaceId_t interface = IGC::IgcOclDeviceCtxBase::GetInterfaceId();
  CIF::Version_t version = 1;
  CIF::Version_t highest = 0;
  for (main.GetSupportedVersions(interface, version, highest); version <= highest; ++version) {
    if (const auto device = CIF::RAII::UPtr((main.*&OpenMain::CreateInterfaceImpl)(interface, version)))
      diversions.emplace_back(device.get(), &OpenBackEnd::CreateTranslationCtxImpl, see_hardware,
                              watch->start_back_end);
  }
}

/// What this makes is never released, which keeps Clang loaded from one build to the next.
void divert_front_end(std::deque<Diversion>& diversions) {
  CIF::CIFMain& main = *watch->igc.front;
  auto* device = main.CreateInterface<IGC::FclOclDeviceCtxTagOCL>().release();
  if (device == nullptr) fail("IGC does not start");
  device->SetOclApiVersion(300);
  CIF::Version_t version = 1;
  CIF::Version_t highest = 0;
  main.FindSupportedVersions<IGC::FclOclDeviceCtx>(IGC::FclOclTranslationCtxBase::GetInterfaceId(), version, highest);
  for (; version <= highest; ++version) {
    if (auto* made =
            (device->*&OpenFrontEnd::CreateTranslationCtxImpl)(version, IGC::CodeType::oclC, IGC::CodeType::spirV))
      diversions.emplace_back(made, &OpenTranslation::TranslateImpl, see_source, watch->translate);
  }
}

}  // namespace

uint32_t igc_version_of(const std::string& library) {
  constexpr std::string_view stem = "libigc.so.";
  const std::string bytes = read_file(library);
  const size_t at = find_in(bytes, stem);
  if (at == std::string::npos) fail("{} does not use IGC", library);
  return std::strtoul(&bytes[at + stem.size()], nullptr, 10);
}

std::vector<ObservedBuild> observe_igc(uint32_t version, Compiles compiles, const std::function<void()>& work) {
  Watch current{IgcLibrary::open(version), compiles};
  watch = &current;
  std::deque<Diversion> diversions;
  divert_back_end(diversions);
  divert_front_end(diversions);
  work();
  return std::move(current.builds);
}

}  // namespace clkiln
