// A recipe describes one step of a build completely, apart from the device and the files that it includes.
#pragma once

#include "runtime/model/labels.h"
#include "runtime/model/options.h"
#include "runtime/support/packing.h"
#include "runtime/support/rules.h"

namespace clkiln {

/// `load` is no call of the application's: it stands for a link's input that came as a binary.
enum class Step : uint8_t { build, compile, link, load };
enum class Language : uint8_t { opencl_c, il, binary };

struct EmbeddedHeader {
  std::string name;
  std::string text;
  CLKILN_FIELDS(name, text)
};

struct SpecializationConstant {
  uint32_t id = 0;
  std::string value;
  CLKILN_FIELDS(id, value)
};

/// A file that the compiler may read for a source.
struct FoundHeader {
  /// The folder's position in the search order, then the name as spelled. The same in another checkout.
  std::string place;
  std::string path;
  /// The content's digest, and the place of an earlier header that is the very same file: `#pragma once` can tell.
  std::string content;
  /// Not stored: the file as it was read for the key.
  std::shared_ptr<const std::string> text;
  CLKILN_FIELDS(place, path, content)

  std::string digest() const { return content.substr(0, 64); }
  /// It came with the system or the driver.
  bool is_installed() const { return place.starts_with("system"); }
  /// It lies in or below the working folder, or is named by its whole path.
  bool is_found_without_options() const { return matches_any({"./*", "/*", "unasked*"}, place); }
};

struct Recipe {
  Step step = Step::build;
  Language language = Language::opencl_c;
  /// The source strings, or one IL module, or a binary for each device. None for a link.
  SharedStrings sources;
  std::vector<SpecializationConstant> constants;
  std::vector<EmbeddedHeader> headers;
  std::vector<Recipe> inputs;
  /// The options that the compiler gets, and those that we add for IGC alone.
  std::string options;
  std::string internal_options;
  /// Where relative include paths start.
  std::string folder;
  /// The call named only some of the program's devices, which changes some drivers' answers.
  bool some_devices = false;
  /// The digest of the recipe's key inputs when it was built. Empty if it could not be cached.
  std::string digest;
  /// The call gave a null pointer for the options. PoCL then reports argument info, which it hides for "".
  bool null_options = false;
  /// The end of the name of a macro that we define unseen, so that a driver's own cache tells builds apart that it
  /// would take to be the same. Empty if there is no such danger.
  std::string hidden_macro;
  /// Holds the place of a field that the format has, and that nothing reads.
  std::string unused;
  /// A vendor's compiler builds it for us, and no probe has shown that the driver would make the same.
  bool may_differ_from_driver = false;
  /// The headers that were found when it was built. The cache keeps their contents.
  std::vector<FoundHeader> files;
  /// The first device of the step is not the program's first.
  bool starts_elsewhere = false;
  /// Stands for the layers between the application's clkiln and the driver. Empty if there are none.
  std::string layers_below;
  /// Not stored: the step without the edit from source_dir and without `debug`, if either has changed it or an input.
  std::shared_ptr<const Recipe> unchanged;
  /// Not stored: if `debug` has changed the sources, what they would have been.
  SharedStrings sources_without_debug;
  /// Not stored: what stands for it in the normal form of a link, if its entries have one.
  std::string normal_key;
  /// Not stored: what `digest` would be if a layer below had not changed the step. A repeat passes that layer too.
  std::string digest_above_layers;
  CLKILN_FIELDS(step, language, sources, constants, headers, inputs, options, internal_options, folder, some_devices,
                digest, null_options, hidden_macro, unused, may_differ_from_driver, files, starts_elsewhere,
                layers_below)

  std::string text() const { return join(sources.all(), ""); }
  /// The source as a file would hold it, and the same in every run.
  std::string readable_text() const;
  /// Whether its source or that of an input holds `part`.
  bool has_in_source(const std::string& part) const;
  const char* options_pointer() const { return null_options && options.empty() ? nullptr : options.c_str(); }
  bool makes_executable() const;
  /// Those of the inputs of a link, which its log may quote.
  std::string input_options() const;
  /// See labels.h.
  std::string label() const;
};

std::string_view name_of(Step step);
Strings entry_points_in(std::string_view spirv);

/// PyOpenCL ends each source with a random, unused declaration, to defeat caches that would miss an edited header.
std::string_view without_cache_defeater(std::string_view source);
/// `text`, such that the compiler takes it to come from `file`.
std::string named_source(std::string_view text, std::string_view file);
/// Those that its #line directives name.
Strings files_named_by_lines(const std::string& text);
/// They become comments.
std::string without_line_directives(std::string text);

/// The input of a link that came as a binary for each device.
Recipe loaded_input(Strings binaries);

bool step_accepts(const Recipe& recipe, const Option& option);

/// It refers to `recipe`.
RuleSubject rule_subject(const Owner& owner, Strings devices, const Recipe& recipe);

}  // namespace clkiln
