#include "runtime/cache/key/headers/discovery.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "runtime/cache/key/bypass.h"
#include "runtime/cache/key/headers/macros.h"
#include "runtime/cache/key/headers/scan.h"
#include "runtime/cache/key/headers/vocabulary.h"
#include "runtime/cache/key/key_options.h"
#include "runtime/model/c_text.h"
#include "runtime/model/limits.h"
#include "runtime/model/options.h"
#include "runtime/support/hash.h"
#include "runtime/support/os/files.h"

namespace clkiln {
namespace {

/// In the units of the budget for macros.
constexpr size_t work_to_try_a_name = 4;

/// How the key speaks of a file, and its path.
struct Name {
  std::string place;
  std::string path;
};
/// Its place and path end in a slash, or are empty.
using Folder = Name;

/// A text that has been scanned, and where its quoted includes are tried first.
struct Unit {
  std::shared_ptr<const Scan> scan;
  std::optional<Folder> folder;
  int depth = 0;
};

/// A macro to which an option gives a folder. While names are computed, a mark stands in for the path, so that a
/// header's place is the same wherever the folder is.
struct FolderMacro {
  Option option;
  std::string name;
  std::string path;
  std::string mark;
};

std::string up_to_name(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }
std::string with_slash(const std::string& path) { return path.empty() || path.ends_with('/') ? path : path + "/"; }

std::vector<FolderMacro> folder_macros_of(const std::vector<Reading>& readings) {
  std::vector<FolderMacro> macros;
  for (const Option& option : readings[0]) {
    if (option.flag != "-D" || option.folder().empty() || readings.size() > 1 || macros.size() == 8) continue;
    macros.push_back({option, std::string(identifier_at(option.value, 0)), unquoted(option.folder()),
                      fmt::format("\1{}\1", macros.size())});
  }
  return macros;
}

/// The directives that the options stand for.
std::string preamble_of(const std::vector<Reading>& readings, const std::vector<FolderMacro>& macros) {
  std::string text;
  for (const Reading& reading : readings) {
    for (const Option& option : reading) {
      const auto macro = std::ranges::find(macros, option, &FolderMacro::option);
      for (std::string value : readings_of_value(option.value)) {
        value.resize(std::min(value.size(), value.find_first_of("\r\n")));  // as Clang does
        if (option.flag == "-include" || option.flag == "-imacros") text += fmt::format("#include \"{}\"\n", value);
        if (option.flag != "-D") continue;
        if (contains(value, "/*")) throw Bypass(fmt::format("option {} holds a comment", option.text));
        const size_t equals = value.find('=');
        if (macro != macros.end()) value.replace(value.find(macro->path, equals), macro->path.size(), macro->mark);
        text += fmt::format("#define {} \n\n", equals == npos ? value + " 1" : value.replace(equals, 1, " "));
      }
    }
  }
  return text;
}

/// Where one of these files is there, Clang takes it in place of the header that `-include` names.
Strings precompiled_headers(const std::vector<Reading>& readings) {
  Strings paths;
  for (const Reading& reading : readings) {
    for (const Option& option : reading) {
      if (option.flag != "-include") continue;
      for (const std::string& name : readings_of_value(option.value))
        paths.insert(paths.end(), {name + ".pch", name + ".gch"});
    }
  }
  return paths;
}

std::vector<Folder> search_folders(const std::vector<Reading>& readings, const SearchRules& rules) {
  std::vector<Folder> folders{{"./", ""}};
  std::set<std::string> paths;
  size_t position = 0;
  for (const Reading& reading : readings) {
    for (const Option& option : reading) {
      if (!matches_any({"-I", "-isystem", "-iquote", "-idirafter", "-s"}, option.flag)) continue;
      size_t variant = 0;
      for (const std::string& value : readings_of_value(option.value)) {
        // Intel's drivers search the folder of the file that -s names.
        const std::string path = option.flag == "-s" ? up_to_name(value) : with_slash(value);
        if (paths.insert(path).second || &reading == readings.data())
          folders.push_back({fmt::format("I{}.{}/", position, variant++), path});
      }
      ++position;
    }
  }
  for (const std::string& path : rules.system_folders)
    folders.push_back({(path.starts_with('/') ? "system" : "unasked ") + path + "/", path + "/"});
  if (!rules.source_folder.empty()) folders.push_back({"system source/", rules.source_folder + "/"});
  return folders;
}

bool may_use_late_positions(const Vocabulary& words) {
  const auto is_used = [&](const char* word) { return words.may_use(word); };
  // The preprocessor hands a pragma on without expanding it.
  return std::ranges::any_of(Names{"__builtin_LINE", "__builtin_COLUMN", "__builtin_source_location"}, is_used) ||
         (is_used("__LINE__") && (is_used("_Pragma") || is_used("pack")));
}

class Search {
 public:
  Search(const std::vector<Reading>& readings, const SearchRules& rules, const std::vector<FolderMacro>& folder_macros)
      : rules_(rules),
        folders_(search_folders(readings, rules)),
        folder_macros_(folder_macros),
        macros_(rules.builtin_prefix) {
    std::string preamble = preamble_of(readings, folder_macros);
    for (const std::string& name : rules.first_headers) preamble += fmt::format("#include <{}>\n", name);
    add_text(std::move(preamble));
  }

  void add_text(std::string text, std::optional<Folder> folder = std::nullopt) {
    units_.push_back({std::make_shared<const Scan>(std::move(text)), std::move(folder)});
  }

  /// Some drivers lay it over the working folder, and look for the file that it hides.
  void add_embedded(const EmbeddedHeader& header) {
    add_text(header.text, Folder{"./" + up_to_name(header.name), up_to_name(header.name)});
    try_file({"./" + header.name, header.name}, 1);
  }

  /// Nothing if one of the folder macros turns out to count by its path. `whole` is then that one.
  std::optional<Discovery> run(const FolderMacro*& whole) {
    // A header that a computed name finds can define macros that change what other names compute to.
    for (size_t followed = 0; followed < units_.size();) {
      while (followed < units_.size()) follow_literal_names(units_[followed++]);
      follow_computed_names();
    }
    std::vector<const Scan*> scans;
    for (const Unit& unit : units_) scans.push_back(unit.scan.get());
    const Vocabulary words(scans);
    for (const FolderMacro& macro : folder_macros_) {
      if (!can_move(macro, words)) return whole = &macro, std::nullopt;
      result_.folder_macros.push_back(macro.option.text);
    }
    refuse_what_is_unbounded(words);
    result_.uses_file_names =
        !result_.headers.empty() &&
        std::ranges::any_of(split("__FILE__ __builtin_FILE __builtin_source_location __PRETTY_FUNCTION__", " "),
                            [&](const std::string& word) { return words.may_use(word); });
    result_.uses_late_positions = may_use_late_positions(words);
    for (const Folder& folder : folders_) {
      result_.looked_at.push_back(folder.path + ".");
      const auto status = tried_.empty() || folder.path.empty()
                              ? std::nullopt
                              : status_of(folder.path.substr(0, folder.path.size() - 1));
      if (status && status->is_regular)  // Clang reads it as a table of headers
        throw Bypass(fmt::format("searches {}, which is not a folder", folder.path));
    }
    std::ranges::sort(result_.headers, {}, &FoundHeader::place);
    return std::move(result_);
  }

 private:
  void refuse_what_is_unbounded(const Vocabulary& words) const {
    for (const std::string_view word : {"__TIME__", "__DATE__", "__TIMESTAMP__"}) {
      if (words.may_use(word)) throw Bypass(fmt::format("uses {}", word));
    }
    for (const std::string& word : split(rules_.unknown_macros, " ")) {
      if (words.may_use(word)) throw Bypass(fmt::format("uses {}, which only the device itself can tell", word));
    }
    for (const std::string& word : strings_of(existence_tests)) {
      if (words.may_paste(word)) throw Bypass("uses __has_include through a macro");
    }
    if (std::ranges::any_of(units_, [](const Unit& unit) { return unit.scan->names_assembler_file; }) &&
        (words.may_use("asm") || words.may_use("__asm") || words.may_use("__asm__"))) {
      throw Bypass("reads a file from inline assembly");
    }
  }

  bool can_move(const FolderMacro& macro, const Vocabulary& words) const {
    // The compiler expands the words of the path too, and warns of a second definition only if it differs.
    const auto may_be_macro = [&](const std::string& word) { return macros_.may_define(word); };
    const auto spells_it_out = [&](const Unit& unit) { return find_in(unit.scan->text, macro.path) != npos; };
    return marks_used_.contains(macro.mark) && !marks_misused_.contains(macro.mark) && !driver_may_define(macro.name) &&
           std::ranges::count(folder_macros_, macro.name, &FolderMacro::name) == 1 &&
           std::ranges::none_of(split(macro.path, "/.+-~@"), may_be_macro) &&
           std::none_of(units_.begin() + 1, units_.end(), spells_it_out) && words.only_names_headers(macro.name);
  }

  void follow_literal_names(const Unit& unit) {
    for (const std::string_view operand : unit.scan->includes) {
      if (follow(unit, operand, false) || operand.empty()) continue;
      // Where else it stands in one folder, it finds the same files.
      computed_.try_emplace({operand, unit.folder ? unit.folder->place : ""}, &unit);
      macros_.allow(1000 + 100 * operand.size());
    }
  }

  void follow_computed_names() {
    if (computed_.empty()) return;
    for (; units_with_macros_ < units_.size(); ++units_with_macros_) {
      for (const std::string_view definition : units_[units_with_macros_].scan->definitions) macros_.add(definition);
    }
    std::map<std::string_view, Strings> expansions;
    for (const auto& [where, unit] : computed_) {
      const std::string_view operand = where.first;
      const auto [known, is_new] = expansions.try_emplace(operand);
      if (is_new) known->second = macros_.expansions(operand);
      macros_.spend(known->second.size() * (1 + folders_.size()) * work_to_try_a_name);
      for (const std::string& expansion : known->second) follow(*unit, expansion, true);
    }
  }

  /// False if `operand` is no literal name.
  bool follow(const Unit& from, std::string_view operand, bool computed) {
    const bool quoted = operand.starts_with('"');
    if (!quoted && !operand.starts_with('<')) return false;
    size_t end = operand.find(quoted ? '"' : '>', 1);
    // A string that a macro made of another string keeps the inner quotes, each with its backslash.
    while (computed && quoted && end != npos && operand[end - 1] == '\\') end = operand.find('"', end + 1);
    Name name{std::string(operand.substr(1, end - 1))};
    if (name.place.ends_with('\\')) throw Bypass("has an escape in a header's name");
    if (computed && contains(name.place, "'") && contains(name.place, "\\"))
      throw Bypass("has an escape in a header's name");
    name.path = computed ? without_marks(name.place) : name.place;
    try_everywhere(from, name);
    // Where a driver lays its own files over the disk's, Clang takes a backslash for a slash.
    if (contains(name.path, "\\"))
      try_everywhere(from, {replace_all(name.place, "\\", "/"), replace_all(name.path, "\\", "/")});
    return true;
  }

  /// In every folder, not just up to the first match: that covers #include_next, and drivers' differing orders.
  void try_everywhere(const Unit& from, const Name& name) {
    const int depth = from.depth + 1;
    if (name.path.starts_with('/')) return try_file(name, depth);
    // Clang looks there for a name in angle brackets too, if only to word its error.
    if (from.folder) try_file({from.folder->place + name.place, from.folder->path + name.path}, depth);
    for (const Folder& folder : folders_) try_file({folder.place + name.place, folder.path + name.path}, depth);
    for (size_t i = 0; contains(name.path, "..") && i < rules_.inner_folders.size(); ++i) {
      const std::string path = normal_path(rules_.inner_folders[i] + "/" + name.path);
      try_file({fmt::format("system {}/{}", i, name.place), path}, depth);
    }
  }

  std::string without_marks(std::string name) {
    for (const FolderMacro& macro : folder_macros_) {
      for (size_t at = 0; (at = name.find(macro.mark, at)) != npos; at += macro.path.size()) {
        // Anything else may have been pasted to the path's last word.
        const bool alone = contains("/\\", name.substr(at + macro.mark.size(), 1));
        (alone ? marks_used_ : marks_misused_).insert(macro.mark);
        name.replace(at, macro.mark.size(), macro.path);
      }
    }
    return name;
  }

  void try_file(const Name& name, int depth) {
    const std::string& place = name.place;
    const std::string& path = name.path;
    if (!tried_.insert(place).second) return;
    result_.looked_at.push_back(path);
    const auto status = status_of(path);
    if (!status || status->is_folder) return;
    if (!status->is_regular) throw Bypass(fmt::format("includes {}, which is not a regular file", path));
    if (depth > max_include_depth)
      throw OverLimit(fmt::format("is over the limit of {} nested includes", max_include_depth));

    const auto [file, is_new] = files_.try_emplace(status->id);
    if (is_new) file->second = read_header(path, place, *status);
    const std::shared_ptr<const ScannedHeader>& scanned = file->second.scanned;
    result_.headers.push_back({place,
                               path,
                               is_new ? file->second.digest : file->second.digest + file->second.place,
                               {scanned, &scanned->content}});

    // Through a link, the same file can have other neighbours.
    const auto parent = status_of(folder_of(path));
    if (!parent || file->second.parents.insert(parent->id).second) {
      units_.push_back({{scanned, &scanned->scan}, Folder{up_to_name(place), up_to_name(path)}, depth});
    }
  }

  struct Header {
    std::string place;
    std::string digest;
    std::shared_ptr<const ScannedHeader> scanned;
    std::set<FileId> parents;
  };

  Header read_header(const std::string& path, const std::string& place, const FileStatus& status) {
    if (files_.size() > max_headers) throw OverLimit(fmt::format("is over the limit of {} headers", max_headers));
    bytes_ += status.size;
    if (bytes_ > max_source_size) throw OverLimit("its headers are over the limit of 256 MiB of source");
    const File file = File::open(path);
    if (!file) throw Bypass(fmt::format("includes {}, which cannot be read", path));
    std::string content = file.read_all();
    result_.versions += status.version();
    Header header{place, digest(content), nullptr, {}};
    header.scanned = remembered_scan(header.digest, std::move(content));
    return header;
  }

  const SearchRules& rules_;
  const std::vector<Folder> folders_;
  const std::vector<FolderMacro>& folder_macros_;
  std::set<std::string> marks_used_;
  std::set<std::string> marks_misused_;
  std::deque<Unit> units_;
  /// By the operand, and the place of the folder that is searched first.
  std::map<std::pair<std::string_view, std::string>, const Unit*> computed_;
  Macros macros_;
  size_t units_with_macros_ = 0;
  std::set<std::string> tried_;
  std::map<FileId, Header> files_;
  size_t bytes_ = 0;
  Discovery result_;
};

}  // namespace

Discovery discover_headers(const Recipe& recipe, std::string_view more_options, const SearchRules& rules) {
  const std::vector<Reading> readings = readings_of_options(joined_options(recipe.options, more_options));
  const Strings precompiled = precompiled_headers(readings);
  for (const std::string& path : precompiled) {
    if (exists(path)) throw Bypass(fmt::format("may read the precompiled header {}", path));
  }
  for (std::vector<FolderMacro> macros = folder_macros_of(readings);;) {
    Search search(readings, rules, macros);
    std::string text;
    for (const std::string& source : recipe.sources) text += recipe.sources.size() == 1 ? source : before_nul(source);
    search.add_text(std::move(text));
    for (const EmbeddedHeader& header : recipe.headers) search.add_embedded(header);
    const FolderMacro* whole = nullptr;
    if (std::optional<Discovery> result = search.run(whole)) {
      std::ranges::copy(precompiled, std::back_inserter(result->looked_at));
      return std::move(*result);
    }
    macros.erase(macros.begin() + (whole - macros.data()));
  }
}

}  // namespace clkiln
