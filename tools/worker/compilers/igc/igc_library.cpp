#include "tools/worker/compilers/igc/igc_library.h"

#include <cif/import/library_api.h>

#include <map>

#include "runtime/support/os/libraries.h"

namespace clkiln {

// Later versions of three interfaces, which IGC has and the headers that we build with may lack. Each adds functions
// at the end of an earlier one.
struct PlatformWithIpVersion : IGC::Platform<1> {
  static constexpr CIF::Version_t GetVersion() { return 2; }  // NOLINT(readability-identifier-naming)
  virtual void SetRenderBlockID(unsigned value) = 0;          // NOLINT(readability-identifier-naming)
  virtual unsigned GetRenderBlockID() const = 0;              // NOLINT(readability-identifier-naming)
};
struct SystemWithLocalMemory : IGC::GTSystemInfo<3> {
  static constexpr CIF::Version_t GetVersion() { return 4; }  // NOLINT(readability-identifier-naming)
  virtual uint32_t GetSLMSizeInKb() const = 0;                // NOLINT(readability-identifier-naming)
  virtual void SetSLMSizeInKb(uint32_t value) = 0;            // NOLINT(readability-identifier-naming)
};
struct FeaturesWithWideAddresses : IGC::IgcFeaturesAndWorkarounds<2> {
  static constexpr CIF::Version_t GetVersion() { return 4; }    // NOLINT(readability-identifier-naming)
  virtual void SetFtrEfficient64BitAddressing(bool value) = 0;  // NOLINT(readability-identifier-naming)
  virtual bool GetFtrEfficient64BitAddressing() const = 0;      // NOLINT(readability-identifier-naming)
};

namespace {

template <template <CIF::Version_t> class Interface>
CIF::CIFMain* open_half(const char* stem, uint32_t version) {
  const std::string name = fmt::format("{}.so.{}", stem, version);
  const std::string advice = fmt::format("install libigc{0} and libigdfcl{0}, of one release", version);
  const SharedLibrary library(name, SharedLibrary::Binding::lazy);
  if (!library) fail("IGC does not load ({}); {}", library.trouble(), advice);
  const auto create = reinterpret_cast<CIF::CreateCIFMainFunc_t>(library.symbol(CIF::CreateCIFMainFuncName));
  CIF::CIFMain* main = create != nullptr ? create() : nullptr;
  // This interface only states the version of patch tokens, and differs in every release.
  const std::vector<CIF::InterfaceId_t> ignored{IGC::OclGenBinaryBase::GetInterfaceId()};
  if (main == nullptr || !main->IsCompatible<Interface>(&ignored))
    fail("{} is not an IGC that this clkiln can call; {}", name, advice);
  return main;
}

template <typename Part>
bool offers(const CIF::CIFMain& back) {
  CIF::Version_t lowest = 0;
  CIF::Version_t highest = 0;
  return back.FindSupportedVersions<IGC::IgcOclDeviceCtx>(Part::GetInterfaceId(), lowest, highest) &&
         lowest <= Part::GetVersion() && Part::GetVersion() <= highest;
}

// These call `visit` with the name, the value and the setter of each fact that Intel's drivers give IGC.
#define CLKILN_FACT(name) visit(#name, part->Get##name(), [&](uint64_t value) { part->Set##name(value); })

template <typename Device, typename Visit>
void visit_platform(const IgcLibrary& igc, Device& device, const Visit& visit) {
  if (const auto part = device.template GetPlatformHandle<IGC::Platform<1>>()) {
    CLKILN_FACT(ProductFamily), CLKILN_FACT(PCHProductFamily), CLKILN_FACT(DisplayCoreFamily);
    CLKILN_FACT(RenderCoreFamily), CLKILN_FACT(PlatformType), CLKILN_FACT(GTType);
    CLKILN_FACT(DeviceID), CLKILN_FACT(RevId), CLKILN_FACT(DeviceID_PCH), CLKILN_FACT(RevId_PCH);
  }
  if (offers<PlatformWithIpVersion>(*igc.back)) {
    const auto part = device.template GetPlatformHandle<PlatformWithIpVersion>();
    CLKILN_FACT(RenderBlockID);
  }
}

template <typename Visit>
void visit_hardware(const IgcLibrary& igc, IGC::IgcOclDeviceCtx<1>& device, const Visit& visit) {
  visit_platform(igc, device, visit);
  if (const auto part = device.GetGTSystemInfoHandle<IGC::GTSystemInfo<3>>()) {
    CLKILN_FACT(EUCount), CLKILN_FACT(ThreadCount), CLKILN_FACT(SliceCount), CLKILN_FACT(SubSliceCount);
    CLKILN_FACT(DualSubSliceCount), CLKILN_FACT(MaxEuPerSubSlice), CLKILN_FACT(MaxSlicesSupported);
    CLKILN_FACT(MaxSubSlicesSupported), CLKILN_FACT(MaxDualSubSlicesSupported), CLKILN_FACT(EuCountPerPoolMax);
    CLKILN_FACT(EuCountPerPoolMin), CLKILN_FACT(L3CacheSizeInKb), CLKILN_FACT(L3BankCount);
    CLKILN_FACT(LLCCacheSizeInKb), CLKILN_FACT(EdramSizeInKb), CLKILN_FACT(CsrSizeInMb), CLKILN_FACT(MaxFillRate);
    CLKILN_FACT(IsL3HashModeEnabled), CLKILN_FACT(IsDynamicallyPopulated);
  }
  if (offers<SystemWithLocalMemory>(*igc.back)) {
    const auto part = device.GetGTSystemInfoHandle<SystemWithLocalMemory>();
    CLKILN_FACT(SLMSizeInKb);
  }
  if (const auto part = device.GetIgcFeaturesAndWorkaroundsHandle<IGC::IgcFeaturesAndWorkarounds<2>>()) {
    CLKILN_FACT(FtrGpGpuMidThreadLevelPreempt), CLKILN_FACT(FtrWddm2Svm), CLKILN_FACT(FtrPooledEuEnabled);
    CLKILN_FACT(MaxOCLParamSize);
  }
  if (offers<FeaturesWithWideAddresses>(*igc.back)) {
    const auto part = device.GetIgcFeaturesAndWorkaroundsHandle<FeaturesWithWideAddresses>();
    CLKILN_FACT(FtrEfficient64BitAddressing);
  }
}
#undef CLKILN_FACT

}  // namespace

const IgcLibrary& IgcLibrary::open(uint32_t version) {
  static auto& opened = *new std::map<uint32_t, IgcLibrary>;
  if (!opened.contains(version)) {
    opened[version] = {open_half<IGC::FclOclDeviceCtx>("libigdfcl", version),
                       open_half<IGC::IgcOclDeviceCtx>("libigc", version)};
  }
  return opened.at(version);
}

std::vector<HardwareFact> IgcLibrary::read_hardware(IGC::IgcOclDeviceCtx<1>& device) const {
  std::vector<HardwareFact> facts;
  visit_hardware(*this, device, [&](const char* name, uint64_t value, const auto& /*set*/) {
    facts.push_back({name, value});
  });
  return facts;
}

void IgcLibrary::write_hardware(const Target& target, IGC::FclOclDeviceCtxTagOCL& front_device,
                                IGC::IgcOclDeviceCtx<1>& back_device) const {
  const auto write = [&](const char* name, uint64_t /*value*/, const auto& set) {
    for (const HardwareFact& fact : target.hardware) {
      if (fact.name == name) set(fact.value);
    }
  };
  if (front_device.GetUnderlyingVersion() > 4) visit_platform(*this, front_device, write);
  visit_hardware(*this, back_device, write);
  back_device.SetProfilingTimerResolution(83);  // only kernels that enqueue kernels read it, and no driver runs those
}

}  // namespace clkiln
