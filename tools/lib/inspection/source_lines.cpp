#include "tools/lib/inspection/source_lines.h"

#include "runtime/cache/store/kept_headers.h"
#include "tools/lib/binaries/kernel_info.h"

namespace clkiln {

SourceLines::SourceLines(const RecordedBuild& build) {
  if (build.recipe) add_recipe(build.cache, *build.recipe);
  // Each source of a link has a name that its driver made up, so none can be told from the others.
  if (build.recipe && build.recipe->inputs.size() > 1) files_.erase("");
}

void SourceLines::add_recipe(const CacheFolder& cache, const Recipe& recipe) {
  if (recipe.language == Language::opencl_c && recipe.step != Step::link) add_file("", recipe.readable_text());
  for (const EmbeddedHeader& header : recipe.headers) add_file(name_of(header.name), header.text);
  for (const FoundHeader& header : recipe.files)
    add_file(name_of(header.path), kept_text(cache, recipe, header).value_or(""));
  for (const Recipe& input : recipe.inputs) add_recipe(cache, input);
}

void SourceLines::add_file(const std::string& name, std::string_view text) {
  Lines& physical = files_[name];
  // Some drivers follow #line, and some do not.
  Lines* named = nullptr;
  for (uint64_t number = 1, named_number = 0; !text.empty(); ++number, ++named_number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    physical.try_emplace(number, line);
    if (const Strings pieces = split(line.starts_with("#line ") ? line : "", "\""); pieces.size() > 1) {
      named = &files_[name_of(pieces[1])];
      named_number = numbers_in(pieces[0] + " 1").front() - 1;
    } else if (named != nullptr) {
      named->try_emplace(named_number, line);
    }
  }
}

std::string SourceLines::describe(const SourcePlace& place) {
  std::string name = name_of(place.file);
  if (const auto status = status_of(place.file); !files_.contains(name) && status && status->is_regular)
    add_file(name, read_file_if_present(place.file).value_or(""));
  // Any other name is the driver's own for the source, unless it is that of a header.
  if (!files_.contains(name) && files_.contains("") && !name.ends_with(".h")) name.clear();
  const auto file = files_.find(name);
  const bool is_known = file != files_.end() && file->second.contains(place.line);
  return fmt::format("{}:{}{}", name.empty() ? "source" : name, place.line,
                     is_known ? "  " + file->second[place.line] : "");
}

}  // namespace clkiln
