#include "tools/command/offline/compilation.h"

#include <algorithm>

#include "runtime/cache/bypass.h"
#include "runtime/cache/headers/discovery.h"
#include "runtime/model/intel_container.h"
#include "runtime/program/report.h"
#include "runtime/program/rewriting.h"
#include "tools/common/loader.h"

namespace clkiln {
namespace {

const Dispatch no_driver{};

class Steps {
 public:
  Steps(Runtime& runtime, const OptionText& options, const Destination& destination)
      : runtime_(runtime), options_(options), destination_(destination) {
    for (const Candidate& candidate : destination.devices) devices_.push_back(candidate.device);
    if (destination.targets.empty()) context_ = make_context(runtime.cl, ids_of(devices_));
  }

  Compilation run(Step step, const std::vector<InputFile>& inputs) {
    std::vector<Recipe> units = units_of(inputs);
    if (step == Step::compile && (units.size() > 1 || units[0].language == Language::binary)) {
      fail("{}: --cmd=compile takes sources, or one SPIR-V module", inputs.back().path);
    }
    if (step != Step::link && units.size() == 1) {
      units[0].step = step;
      units[0].options = options_.text();
      collect(perform(units[0].language == Language::binary && !context_ ? from_intermediate(units[0]) : units[0]));
    } else {
      link(std::move(units));
    }
    return std::move(result_);
  }

 private:
  /// In the order given. All sources make one unit, in the place of the first.
  std::vector<Recipe> units_of(const std::vector<InputFile>& inputs) const {
    std::vector<Recipe> units;
    for (const InputFile& input : inputs) {
      if (input.kind == InputFile::Kind::binary) units.push_back(loaded_input(Strings(devices_.size(), input.bytes)));
      if (input.kind == InputFile::Kind::spirv)
        units.push_back({.step = Step::compile, .language = Language::il, .sources = {input.bytes}});
      if (input.kind != InputFile::Kind::source) continue;
      auto unit = std::ranges::find(units, Language::opencl_c, &Recipe::language);
      if (unit == units.end()) unit = units.insert(unit, {.step = Step::compile});
      unit->sources.push_back(named_source(input.bytes, input.path) + "\n\n");  // its last line may end in a backslash
    }
    return units;
  }

  static Recipe from_intermediate(const Recipe& binary) {
    const std::string code = intel::intermediate_in(binary.sources[0]);
    if (code.empty()) fail("the binary holds neither SPIR-V nor bitcode to compile for a target");
    return {.language = Language::il, .sources = {code}, .options = binary.options};
  }

  void link(std::vector<Recipe> units) {
    Recipe recipe{.step = Step::link, .options = options_.text()};
    const bool compiles = std::ranges::count(units, Step::compile, &Recipe::step) > 0;
    const auto options_for = [&](const Recipe& step) {
      std::string text;
      for (const Option& option : parse_options(options_.text()))
        text = joined_options(text, !compiles || step_accepts(step, option) ? option.text : "");
      return text;
    };
    recipe.options = options_for(recipe);
    std::vector<OwnedProgram> parts;
    bool loaded = false;
    for (Recipe& unit : units) {
      if (unit.step == Step::load) {
        if (context_) parts.push_back(create_program(runtime_.cl, context_.get(), ids_of(devices_), unit));
        recipe.inputs.push_back(std::move(unit));
        continue;
      }
      unit.options = options_for(unit);
      Built object = perform(unit);
      if (!object.succeeded) return;
      loaded = loaded || object.loaded;
      parts.push_back(std::move(object.made));
      recipe.inputs.push_back(*object.recipe);
    }
    std::vector<cl_program> handles;
    // A link of loaded objects loses things, so then the back end compiles its own.
    if (!loaded) std::ranges::transform(parts, std::back_inserter(handles), &OwnedProgram::get);
    collect(perform(recipe, handles));
  }

  void note_headers(const Recipe& recipe) {
    if (recipe.language != Language::opencl_c || recipe.step == Step::link) return;
    try {
      for (const FoundHeader& header : discover_headers(recipe, "", devices_[0].driver->search).headers)
        result_.headers.insert(real_path(header.path));
    } catch (const OverLimit& limit) {
      fail("the program {}", limit.what());
    } catch (const Bypass&) {
      result_.unbounded = true;
    }
  }

  Built perform(Recipe recipe, std::vector<cl_program> parts = {}) {
    recipe.folder = working_folder();
    Order order{.recipe = std::move(recipe),
                .context = context_.get(),
                .devices = devices_,
                .parts = std::move(parts),
                .wants_binaries = true,
                .targets = destination_.targets};
    rewrite(runtime_, order);
    note_headers(order.recipe);
    const std::string asked = order.asked_options;
    Build build(runtime_, std::move(order));
    if (!build.load()) build.compile();
    Built built = build.finish();
    for (size_t i = 0; i < built.logs.size(); ++i) {
      built.logs[i] = with_file_names(options_.readable(built.logs[i]), *built.recipe,
                                      devices_[i].driver->row->source_name_in_logs);
      if (trim(built.logs[i]).empty() && built.succeeded) continue;
      const std::string outcome = built.succeeded ? "log of the" : describe_code(built.code) + " in the";
      result_.log += printable_lines(
          fmt::format("{}: {} {}\n{}", devices_[i].name, outcome, name_of(built.recipe->step), built.logs[i]));
    }
    if (report_is_due(built))
      result_.report += build_report(runtime_.application(), *built.recipe, asked, devices_, built);
    result_.options = built.recipe->options;
    return built;
  }

  void collect(const Built& built) {
    for (size_t i = 0; built.succeeded && i < devices_.size(); ++i) {
      Product product{destination_.devices[i]};
      if (built.loaded) {
        product.binary = built.records[i]->binary;
        product.answers = built.records[i]->answers;
      } else {
        product.binary = binaries_of(runtime_.cl, built.made.get(), {devices_[i].id}).at(0);
        Care care = care_for(*devices_[i].driver->row, *built.recipe);
        care.make_kernels = true;  // no application is at stake
        product.answers =
            record_answers(runtime_.cl, built.made.get(), devices_[i].id, built.recipe->makes_executable(), care);
        product.binary = lasting_binary(std::move(product.binary), *built.recipe, *devices_[i].driver->row);
      }
      if (product.binary.empty()) fail("{} gives no binary", devices_[i].name);
      result_.products.push_back(std::move(product));
    }
  }

  Runtime& runtime_;
  const OptionText& options_;
  const Destination& destination_;
  Devices devices_;
  OwnedContext context_;
  Compilation result_;
};

}  // namespace

OfflineCompiler::OfflineCompiler(const Settings& settings, bool needs_driver)
    : runtime_(needs_driver ? open_loader() : no_driver, settings) {}

Destination OfflineCompiler::for_target(const Target& target) const {
  return {{{runtime_.identities.identify(target), nullptr, "Intel Graphics Compiler", CL_DEVICE_TYPE_GPU}}, {target}};
}

Compilation OfflineCompiler::compile(Step step, const std::vector<InputFile>& inputs, const OptionText& options,
                                     const Destination& destination) {
  return Steps(runtime_, options, destination).run(step, inputs);
}

}  // namespace clkiln
