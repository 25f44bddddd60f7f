#include "tools/lib/replay/capture.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "runtime/support/hash.h"
#include "tools/lib/os/links_and_paths.h"
#include "tools/lib/replay/constant_names.h"

namespace clkiln {
namespace {

using Fields = nlohmann::ordered_json;
using Kind = Argument::Kind;
using NameTable = std::map<uint64_t, std::string>;

constexpr int launch_version = 2;
const NameTable kind_names{{0, "value"}, {1, "local"}, {2, "null"},   {3, "buffer"},
                           {4, "svm"},   {5, "image"}, {6, "sampler"}};
const NameTable step_names{{0, "build"}, {1, "compile"}, {2, "link"}};
const NameTable ignored_names{{0, "nothing"}, {1, "fourths"}, {2, "all"}};
constexpr std::array tolerance_fields{std::pair{"ulp", &Tolerance::ulp}, std::pair{"relative", &Tolerance::relative},
                                      std::pair{"absolute", &Tolerance::absolute}};

template <typename Constant>
std::string name_in(const NameTable& names, Constant constant) {
  const auto found = names.find(static_cast<uint64_t>(constant));
  if (found == names.end()) fail("it uses the constant {:#x} of an extension", static_cast<uint64_t>(constant));
  return found->second;
}

/// Null where JSON's numbers would lose something.
Fields numbers_of(const CapturedArgument& argument) {
  if (!argument.element || argument.element->size() != argument.value.size() || argument.element->scalar.name == "half")
    return {};
  const ScalarType& type = argument.element->scalar;
  Fields numbers = Fields::array();
  for (size_t i = 0; i < argument.element->components; ++i) {
    const double number = number_at(argument.value, type, i);
    if (type.is_float() ? !std::isfinite(number) : std::abs(number) >= 0x1p53) return {};
    numbers.push_back(type.is_float() ? Fields(number) : Fields(static_cast<int64_t>(number)));
  }
  return numbers.size() == 1 ? numbers[0] : numbers;
}

Fields fields_of(const CapturedArgument& argument) {
  Fields fields{
      {"name", argument.name}, {"type", argument.declared_type}, {"kind", name_in(kind_names, argument.kind)}};
  if (!argument.qualifiers.empty()) fields["qualifiers"] = argument.qualifiers;
  if (argument.element) fields["element"] = argument.element->name();
  if (const Fields numbers = numbers_of(argument); !numbers.is_null())
    fields["value"] = numbers;
  else if (argument.kind == Kind::value)
    fields["bytes"] = hex(argument.value);
  if (argument.kind == Kind::local || argument.has_content()) fields["size"] = argument.size;
  if (argument.has_content())
    fields.update({{"memory", argument.memory},
                   {"offset", argument.offset},
                   {"before", argument.before},
                   {"after", argument.after}});
  if (argument.kind == Kind::svm)
    fields.update({{"pointer_offset", argument.pointer_offset}, {"address", argument.address}});
  if (argument.holds_pointers) fields["holds_pointers"] = true;
  for (const auto& [name, member] : tolerance_fields) {
    if (argument.rule.tolerance.*member > 0) fields[name] = argument.rule.tolerance.*member;
  }
  if (argument.rule.ignored != OutputRule::Ignored::nothing)
    fields["ignored"] = name_in(ignored_names, argument.rule.ignored);
  if (const ImageLayout& image = argument.image; argument.kind == Kind::image)
    fields.update({{"image_type", name_in(image_type_names, image.type)},
                   {"channel_order", name_in(channel_order_names, image.order)},
                   {"channel_type", name_in(channel_type_names, image.channel_type)},
                   {"access", name_in(access_names, image.access)},
                   {"region", image.region}});
  if (const SamplerState& sampler = argument.sampler; argument.kind == Kind::sampler)
    fields.update({{"normalized", sampler.is_normalized},
                   {"addressing", name_in(addressing_names, sampler.addressing)},
                   {"filter", name_in(filter_names, sampler.filter)}});
  return fields;
}

Fields fields_of(const StepFiles& step) {
  Fields fields{{"step", name_in(step_names, step.step)}, {"options", step.options}, {"folder", step.folder}};
  if (step.step != Step::link) fields["source"] = step.source;
  for (const SpecializationConstant& constant : step.constants)
    fields["constants"].push_back({{"id", constant.id}, {"bytes", hex(constant.value)}});
  for (const StepFiles& input : step.inputs) fields["inputs"].push_back(fields_of(input));
  return fields;
}

Fields fields_of(const TreeText& text) {
  Fields fields{{"name", text.name}, {"size", text.size}};
  for (const TreePart& part : text.parts)
    fields["parts"].push_back({{"file", part.file},
                               {"digest", part.digest},
                               {"offset", part.offset},
                               {"size", part.size},
                               {"left_out", part.left_out}});
  return fields;
}

/// Reads an object's fields, and names the one that is wrong.
class FieldReader {
 public:
  explicit FieldReader(const Fields& object) : object_(object) {}

  bool has(const char* name) const { return object_.is_object() && object_.contains(name) && !object_[name].is_null(); }
  const Fields& any(const char* name) const {
    if (!has(name)) fail("{} is missing", name);
    return object_[name];
  }
  std::string text(const char* name) const { return as_text(any(name), name); }
  Strings texts(const char* name) const {
    Strings texts;
    for (const Fields& text : list(name)) texts.push_back(as_text(text, name));
    return texts;
  }
  double amount(const char* name) const {
    if (has(name) && !(any(name).is_number() && any(name) >= 0)) fail("{} must be a number from 0", name);
    return has(name) ? any(name).get<double>() : 0;
  }
  uint64_t count(const char* name) const { return as_count(any(name), name); }
  bool flag(const char* name) const { return has(name) && any(name) == true; }
  const Fields& list(const char* name) const {
    static const Fields none = Fields::array();
    if (has(name) && !any(name).is_array()) fail("{} must be a list", name);
    return has(name) ? any(name) : none;
  }
  Sizes sizes(const char* name) const {
    Sizes sizes;
    for (const Fields& size : list(name)) sizes.push_back(as_count(size, name));
    return sizes;
  }
  std::string bytes(const char* name) const {
    const std::optional<std::string> bytes = from_hex(text(name));
    if (!bytes || bytes->empty()) fail("{} must be pairs of hexadecimal digits", name);
    return *bytes;
  }
  template <typename Constant>
  void constant(const char* name, const NameTable& names, Constant& constant) const {
    const auto found = std::ranges::find(names, text(name), &NameTable::value_type::second);
    if (found == names.end()) fail("there is no {} {}", name, text(name));
    constant = static_cast<Constant>(found->first);
  }

 private:
  static std::string as_text(const Fields& text, const char* name) {
    if (!text.is_string() || contains(text.get<std::string>(), {"\0", 1})) fail("{} must be text", name);
    return text;
  }
  static uint64_t as_count(const Fields& number, const char* name) {
    if (!number.is_number_unsigned() || number.get<uint64_t>() > uint64_t{1} << 57)
      fail("{} takes whole numbers from 0 to 2^57", name);
    return number;
  }

  const Fields& object_;
};

std::string value_in_fields(const FieldReader& fields, const std::optional<ElementType>& element) {
  if (fields.has("bytes") == fields.has("value")) fail("it takes either a value or bytes");
  if (fields.has("bytes")) return fields.bytes("bytes");
  const Fields& value = fields.any("value");
  if (!element || value.size() != element->components) fail("its value does not fit its element");
  std::string bytes;
  for (const Fields& number : value) {
    if (!number.is_number()) fail("{} is no {}", number.dump(), element->scalar.name);
    bytes += bytes_of_number(number, element->scalar);
  }
  bytes.resize(element->size());
  return bytes;
}

void check_kind_fits_type(const CapturedArgument& argument) {
  const std::string& type = argument.declared_type;
  const bool is_pointer =
      argument.kind != Kind::value && argument.kind != Kind::image && argument.kind != Kind::sampler;
  const bool fits = (!type.ends_with('*') || is_pointer) &&
                    (!matches("image*_t", type) || argument.kind == Kind::image) &&
                    (type != "sampler_t" || argument.kind == Kind::sampler);
  if (!fits) fail("its kind does not fit its type {}", type);
}

CapturedArgument argument_in(const FieldReader& fields) {
  CapturedArgument argument{.name = fields.text("name"), .declared_type = fields.text("type")};
  fields.constant("kind", kind_names, argument.kind);
  check_kind_fits_type(argument);
  if (fields.has("qualifiers")) argument.qualifiers = fields.text("qualifiers");
  for (const auto& [name, member] : tolerance_fields) argument.rule.tolerance.*member = fields.amount(name);
  if (fields.has("ignored")) fields.constant("ignored", ignored_names, argument.rule.ignored);
  if (fields.has("address")) argument.address = fields.count("address");
  argument.holds_pointers = fields.flag("holds_pointers");
  if (fields.has("element")) argument.element = ElementType::named(fields.text("element"));
  if (argument.kind == Kind::value) argument.value = value_in_fields(fields, argument.element);
  if (argument.kind == Kind::local || argument.has_content()) argument.size = fields.count("size");
  if (argument.has_content()) {
    argument.memory = fields.count("memory");
    argument.offset = fields.count("offset");
    argument.before = fields.text("before");
    argument.after = fields.text("after");
    if (argument.size == 0 || (argument.offset > 0 && argument.kind != Kind::buffer))
      fail("its size or its offset cannot be");
  }
  if (argument.kind == Kind::svm) argument.pointer_offset = fields.count("pointer_offset");
  if (argument.pointer_offset > argument.size) fail("its pointer_offset lies beyond its size");
  if (ImageLayout& image = argument.image; argument.kind == Kind::image) {
    fields.constant("image_type", image_type_names, image.type);
    fields.constant("channel_order", channel_order_names, image.order);
    fields.constant("channel_type", channel_type_names, image.channel_type);
    fields.constant("access", access_names, image.access);
    image.region = fields.sizes("region");
    if (image.region.size() != 3) fail("region takes three sizes");
  }
  if (argument.kind == Kind::sampler) {
    argument.sampler.is_normalized = fields.flag("normalized");
    fields.constant("addressing", addressing_names, argument.sampler.addressing);
    fields.constant("filter", filter_names, argument.sampler.filter);
  }
  return argument;
}

StepFiles step_in(const FieldReader& fields, const Capture& capture, int depth) {
  StepFiles step{.folder = fields.text("folder"), .options = fields.text("options")};
  fields.constant("step", step_names, step.step);
  if (step.step != Step::link) step.source = fields.text("source");
  for (const std::string& path : {step.folder, step.source}) capture.path_of(path);
  for (const Fields& constant : fields.list("constants"))
    step.constants.push_back(
        {static_cast<uint32_t>(FieldReader(constant).count("id")), FieldReader(constant).bytes("bytes")});
  if (depth > 16 || (step.step == Step::link) == fields.list("inputs").empty())
    fail("a link has inputs, and no other step has");
  for (const Fields& input : fields.list("inputs"))
    step.inputs.push_back(step_in(FieldReader(input), capture, depth + 1));
  return step;
}

TreeText text_in(const FieldReader& fields) {
  TreeText text{fields.text("name"), fields.count("size")};
  uint64_t end = 0;
  for (const Fields& one : fields.list("parts")) {
    const FieldReader its(one);
    const TreePart& part = text.parts.emplace_back(
        TreePart{its.text("file"), its.text("digest"), its.count("offset"), its.count("size"), its.texts("left_out")});
    if (matches_any({"/*", "../*"}, normal_path(part.file))) fail("{} lies outside the source tree", part.file);
    if (part.offset < end || part.offset + part.size > text.size) fail("the parts of {} do not fit it", text.name);
    end = part.offset + part.size;
  }
  return text;
}

void read_arguments(const FieldReader& fields, bool are_indirect, Capture& capture) {
  for (const Fields& argument : fields.list(are_indirect ? "indirect" : "arguments")) {
    const size_t index = capture.arguments.size();
    try {
      capture.arguments.emplace_back(argument_in(FieldReader(argument))).is_indirect = are_indirect;
    } catch (const Error& error) {
      fail("argument {}: {}", index, error.what());
    }
  }
}

void read_launch(const FieldReader& fields, Capture& capture) {
  if (fields.count("version") > launch_version)
    fail("its format version {} needs a newer clkiln", fields.count("version"));
  capture.application = fields.text("application");
  capture.device = fields.text("device");
  capture.driver = fields.text("driver");
  capture.kernel = fields.text("kernel");
  if (capture.kernel != printable(capture.kernel)) fail("the kernel's name holds a control character");
  capture.program = step_in(fields, capture, 0);
  capture.has_program_variables = fields.flag("has_program_variables");
  capture.shape = {fields.sizes("global_size"), fields.sizes("local_size"), fields.sizes("global_offset")};
  const size_t dimensions = capture.shape.global.size();
  const auto fits = [&](const Sizes& sizes) { return sizes.empty() || sizes.size() == dimensions; };
  if (dimensions < 1 || dimensions > 3 || !fits(capture.shape.local) || !fits(capture.shape.offset))
    fail("global_size takes one to three sizes, and local_size and global_offset as many");
  read_arguments(fields, false, capture);
  read_arguments(fields, true, capture);
  capture.variables = fields.texts("variables");
  if (fields.has("tree")) capture.tree = fields.text("tree");
  for (const Fields& text : fields.list("texts_from_tree"))
    capture.texts_from_tree.push_back(text_in(FieldReader(text)));
}

void add_sources(const StepFiles& step, Strings& names) {
  if (step.step != Step::link) names.push_back(step.source);
  for (const StepFiles& input : step.inputs) add_sources(input, names);
}

}  // namespace

std::string Capture::path_of(const std::string& name) const {
  std::string path = nearest_real_path(normal_path(path_from(folder, name)));
  if (!(path + "/").starts_with(folder + "/")) fail("{} lies outside {}", name, folder);
  return path;
}

size_t Capture::count_of_arguments() const { return std::ranges::count(arguments, false, &Argument::is_indirect); }

Strings Capture::sources() const {
  Strings names;
  add_sources(program, names);
  return names;
}

Strings Capture::program_files() const {
  Strings names;
  for (Strings unread{""}; !unread.empty();) {
    const std::string inner = unread.back();
    unread.pop_back();
    for (const std::string& own_name : list_folder(path_from(folder, inner))) {
      const std::string name = inner + own_name;
      const std::string path = path_from(folder, name);
      // A symbolic link may lead anywhere.
      if (is_symbolic_link(path) || matches_any({"*.npy", "*.npz", "launch.json", ".*"}, name)) continue;
      if (is_regular_file(path))
        names.push_back(name);
      else
        unread.push_back(name + "/");
    }
  }
  return names;
}

void write_launch_file(const Capture& capture) {
  const auto sizes_or_null = [](const Sizes& sizes) { return sizes.empty() ? Fields() : Fields(sizes); };
  Fields fields{{"version", launch_version},
                {"application", capture.application},
                {"device", capture.device},
                {"driver", capture.driver},
                {"kernel", capture.kernel}};
  fields.update(fields_of(capture.program));
  fields.update({{"has_program_variables", capture.has_program_variables},
                 {"global_size", capture.shape.global},
                 {"local_size", sizes_or_null(capture.shape.local)},
                 {"global_offset", sizes_or_null(capture.shape.offset)},
                 {"arguments", Fields::array()}});
  for (const CapturedArgument& argument : capture.arguments)
    fields[argument.is_indirect ? "indirect" : "arguments"].push_back(fields_of(argument));
  fields["variables"] = capture.variables;
  if (!capture.tree.empty()) fields["tree"] = capture.tree;
  for (const TreeText& text : capture.texts_from_tree) fields["texts_from_tree"].push_back(fields_of(text));
  replace_file(path_from(capture.folder, launch_file),
               fields.dump(2, ' ', false, Fields::error_handler_t::replace) + "\n");
}

Capture read_capture(const std::string& folder) {
  Capture capture{real_path(absolute_path(folder))};
  const std::string path = path_from(folder, launch_file);
  const std::string text = read_file(path);
  try {
    if (is_utf16(text)) fail("it is UTF-16; save it as UTF-8");
    const Fields fields = Fields::parse(text);
    read_launch(FieldReader(fields), capture);
  } catch (const Fields::parse_error& error) {
    fail("{}: it is cut short, or no JSON, at byte {}", path, error.byte);
  } catch (const std::exception& error) {
    fail("{}: {}", path, error.what());
  }
  return capture;
}

Strings captures_below(const std::string& folder) {
  const Strings names = list_folder(folder);
  // One that has lost its launch file must not drop out of the tests unnoticed.
  const auto is_of_capture = [](const std::string& name) {
    return name == launch_file || matches("[0-9]*-*.before.np[yz]", name);
  };
  if (std::ranges::any_of(names, is_of_capture)) return {folder};
  Strings found;
  for (const std::string& name : names) {
    const std::string path = path_from(folder, name);
    if (!name.starts_with('.') && !is_symbolic_link(path) && !is_regular_file(path))
      std::ranges::move(captures_below(path), std::back_inserter(found));
  }
  return found;
}

}  // namespace clkiln
