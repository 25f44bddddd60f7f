#include "tools/worker/compilers/igc/translation.h"

#include <cif/builtins/memory/buffer/buffer.h>
#include <spirv-tools/libspirv.hpp>

#include <array>
#include <map>

#include "runtime/drivers/intel_gpu/container.h"
#include "runtime/model/options.h"
#include "runtime/support/byte_reader.h"
#include "runtime/support/os/libraries.h"
#include "runtime/support/os/this_process.h"
#include "tools/lib/binaries/intel_gpu/device_binary.h"
#include "tools/lib/binaries/intel_gpu/targets.h"
#include "tools/lib/os/own_process.h"
#include "tools/worker/compilers/cut_off.h"
#include "tools/worker/compilers/igc/igc_library.h"

namespace clkiln {
namespace {

using CodeType = IGC::CodeType::CodeType_t;

/// Both halves of the compiler, set up for one target.
struct Igc {
  explicit Igc(const Target& target)
      : library(IgcLibrary::open(target.compiler_version)),
        front(library.front->CreateInterface<IGC::FclOclDeviceCtxTagOCL>()),
        back(library.back->CreateInterface<IGC::IgcOclDeviceCtxTagOCL>()) {
    if (!front || !back) fail("IGC does not start");
    front->SetOclApiVersion(300);
    library.write_hardware(target, *front, *back);
    keep_loaded = front->CreateTranslationCtx(IGC::CodeType::oclC, IGC::CodeType::spirV);
  }

  const IgcLibrary& library;
  CIF::RAII::UPtr_t<IGC::FclOclDeviceCtxTagOCL> front;
  CIF::RAII::UPtr_t<IGC::IgcOclDeviceCtxTagOCL> back;
  /// Clang is unloaded with the last of these.
  CIF::RAII::UPtr_t<IGC::FclOclTranslationCtxTagOCL> keep_loaded;
};

/// IGC crashes or exits on SPIR-V that is not valid.
void validate_spirv(const std::string& code) {
  if (code.size() % sizeof(uint32_t) != 0) fail("the SPIR-V is cut short");
  std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
  std::memcpy(words.data(), code.data(), code.size());
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_5);
  std::string complaint;
  tools.SetMessageConsumer([&](auto, auto, auto, const char* message) { complaint += message; });
  if (!tools.Validate(words)) fail("the SPIR-V is not valid: {}", complaint);
}

/// The ids, and the values in 64 bits each.
std::pair<std::string, std::string> constants_of(const Recipe& recipe) {
  std::pair<std::string, std::string> lists;
  for (SpecializationConstant constant : recipe.constants) {
    constant.value.resize(sizeof(uint64_t));
    lists.first += bytes_of(constant.id);
    lists.second += constant.value;
  }
  return lists;
}

std::string options_for(const CompileRequest& request) {
  // Early releases of IGC look for this one among the internal options, and later ones among these.
  return joined_options(request.recipe.options,
                        has_option(request.recipe.internal_options, gtpin_option) ? gtpin_option : "");
}

class Translation {
 public:
  Translation(Igc& igc, const CompileRequest& request, const std::string& shown_options, CompileReply& reply)
      : igc_(igc),
        request_(request),
        recipe_(request.recipe),
        shown_options_(shown_options),
        reply_(reply),
        options_(options_for(request)),
        internal_(joined_options(recipe_.internal_options, intel::internal_options_for(request.target, recipe_))) {}

  /// The container, or nothing.
  std::string run() {
    const bool executable = recipe_.makes_executable();
    std::string code = recipe_.step == Step::link ? linked_input() : intermediate();
    if (code.empty()) return {};
    ElfFile file{executable                   ? intel::executable_file
                 : recipe_.step == Step::link ? intel::library_file
                                              : intel::objects_file};
    if (!shown_options_.empty()) file.sections.push_back({"BuildOptions", intel::options_section, shown_options_});
    if (recipe_.step == Step::link && !executable) code = back_end(code, IGC::CodeType::llvmBc);
    if (code.empty()) return {};
    if (!is_elf(code)) file.sections.push_back(intel::intermediate_section(code));
    if (!executable) return write_elf(file);
    std::string device_binary = device_binary_for(code);
    if (device_binary.empty()) return {};
    if (!debug_data_.empty())
      file.sections.push_back({"Intel(R) OpenCL Device Debug", intel::debug_section, debug_data_});
    file.sections.push_back({"Intel(R) OpenCL Device Binary", intel::device_binary_section, device_binary});
    // A zebin holds its SPIR-V, options and debug data itself.
    std::string binary = is_elf(device_binary) ? std::move(device_binary) : write_elf(file);
    return recipe_.step == Step::link ? intel::with_work_group_rule(std::move(binary), recipe_) : binary;
  }

 private:
  void add_to_log(const std::string& more) { reply_.log += (reply_.log.empty() || more.empty() ? "" : "\n") + more; }

  std::string device_binary_for(const std::string& code) {
    // The binary of a link also depends on the options of its inputs.
    if (recipe_.step != Step::build) return back_end(code, IGC::CodeType::oclGenBin);
    const std::optional<Entry> earlier = entry_with_same_input(request_, code, reply_);
    // A zebin without kernels has none.
    if (std::string kept = earlier ? intel::device_binary_in(earlier->binary) : ""; earlier && !kept.empty()) {
      reply_.was_cut_off = true;
      reply_.back_end_log = earlier->back_end_log;
      add_to_log(reply_.back_end_log);
      return is_elf(kept) ? intel::with_options(std::move(kept), options_) : kept;
    }
    std::string binary = back_end(code, IGC::CodeType::oclGenBin);
    reply_.back_end_log = latest_log_;
    if (!debug_data_.empty()) reply_.back_end_key.clear();
    return binary;
  }

  std::string intermediate() {
    if (recipe_.language == Language::il) return checked(recipe_.sources[0]);
    if (recipe_.step == Step::build) return front_end(IGC::CodeType::oclC, recipe_.text() + '\0');
    ElfFile file{intel::source_file, {{"CLMain", intel::source_section, recipe_.text() + '\0'}}};
    for (const EmbeddedHeader& header : recipe_.headers)
      file.sections.push_back({header.name, intel::header_section, header.text + '\0'});
    return front_end(IGC::CodeType::elf, write_elf(file));
  }

  static std::string checked(const std::string& code) {
    if (!is_bitcode(code)) validate_spirv(code);
    return code;
  }

  std::string linked_input() const {
    ElfFile file{intel::objects_file};
    for (size_t i = 0; i < request_.objects.size(); ++i) {
      const Recipe& input = recipe_.inputs.at(i);
      if (auto [ids, values] = constants_of(input); !ids.empty()) {
        file.sections.push_back({"SPIRV Specialization Constants Ids", intel::constant_ids_section, ids});
        file.sections.push_back({"SPIRV Specialization Constants Values", intel::constant_values_section, values});
      }
      const std::string code = intel::intermediate_in(request_.objects[i]);
      if (code.empty()) fail("input {} of the link holds neither SPIR-V nor bitcode", i + 1);
      file.sections.push_back(intel::intermediate_section(input.language == Language::il ? checked(code) : code));
    }
    return write_elf(file);
  }

  std::string front_end(CodeType from, const std::string& input) {
    const auto buffer = [&](const std::string& bytes) {
      return CIF::Builtins::CreateConstBuffer(igc_.library.front, bytes.data(), bytes.size());
    };
    const auto context = igc_.front->CreateTranslationCtx(from, IGC::CodeType::spirV);
    if (!context) fail("IGC's front end does not take this input");
    return take(
        context->Translate(buffer(input).get(), buffer(options_).get(), buffer(internal_).get(), nullptr, 0).get());
  }

  std::string back_end(const std::string& input, CodeType to) {
    const auto buffer = [&](const std::string& bytes) {
      return CIF::Builtins::CreateConstBuffer(igc_.library.back, bytes.data(), bytes.size());
    };
    const CodeType from = is_elf(input)       ? IGC::CodeType::elf
                          : is_bitcode(input) ? IGC::CodeType::llvmBc
                                              : IGC::CodeType::spirV;
    const auto context = igc_.back->CreateTranslationCtx(from, to);
    if (!context) fail("IGC does not take this input");
    const auto [ids, values] = constants_of(recipe_);
    return take(context
                    ->Translate(buffer(input).get(), buffer(ids).get(), buffer(values).get(), buffer(options_).get(),
                                buffer(internal_).get(), nullptr, 0, nullptr)
                    .get());
  }

  std::string take(IGC::OclTranslationOutputTagOCL* output) {
    if (output == nullptr) fail("IGC gives no result");
    const auto content = [](CIF::Builtins::BufferLatest* buffer) {
      return buffer == nullptr || buffer->GetSizeRaw() == 0
                 ? ""
                 : std::string(buffer->GetMemory<char>(), buffer->GetSizeRaw());
    };
    const std::string log(before_nul(content(output->GetBuildLog())));
    add_to_log(log);
    latest_log_ = log;
    debug_data_ = content(output->GetDebugData());
    return output->Successful() ? content(output->GetOutput()) : "";
  }

  Igc& igc_;
  const CompileRequest& request_;
  const Recipe& recipe_;
  const std::string& shown_options_;
  CompileReply& reply_;
  const std::string options_;
  const std::string internal_;
  std::string debug_data_;
  std::string latest_log_;
};

}  // namespace

CompileReply run_igc(const CompileRequest& request, const std::string& shown_options) {
  static auto& compilers = *new std::map<std::string, Igc>;
  Igc& igc = compilers.try_emplace(pack(request.target), request.target).first->second;
  set_last_words(compiler_crash_words);
  CompileReply reply;
  try {
    reply.binary = Translation(igc, request, shown_options, reply).run();
  } catch (const Error& error) {
    reply.log += fmt::format("error: {}\n", error.what());
  }
  return reply;
}

}  // namespace clkiln
