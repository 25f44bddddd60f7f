#include "runtime/cache/headers/discovery.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <map>
#include <set>

#include "runtime/cache/bypass.h"
#include "runtime/cache/headers/macros.h"
#include "runtime/cache/headers/scan.h"
#include "runtime/model/c_text.h"
#include "runtime/model/limits.h"
#include "runtime/model/options.h"
#include "runtime/support/files.h"
#include "runtime/support/hash.h"

namespace clkiln {
namespace {

/// A folder's place in the search order, and its path. Both end in a slash or are empty.
struct Folder {
  std::string place;
  std::string path;
};

/// A text that has been scanned, and where its quoted includes are tried first.
struct Unit {
  std::shared_ptr<const Scan> scan;
  std::optional<Folder> folder;
  int depth = 0;
};

/// Some drivers take the quotes out of an option's value and some leave them in.
Strings readings_of(const std::string& value) {
  Strings readings{value, unquoted(value), replace_all(value, "\"", "")};
  readings.erase(std::unique(readings.begin(), readings.end()), readings.end());
  return readings;
}

/// The directives that `options` stand for.
std::string preamble_of(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    for (std::string value : readings_of(option.value)) {
      if (option.flag == "-include" || option.flag == "-imacros") text += fmt::format("#include \"{}\"\n", value);
      if (option.flag != "-D") continue;
      if (contains(value, "/*")) throw Bypass(fmt::format("option {} holds a comment", option.text));
      const size_t equals = value.find('=');
      text +=
          fmt::format("#define {} \n\n", equals == std::string::npos ? value + " 1" : value.replace(equals, 1, " "));
    }
  }
  return text;
}

std::vector<Folder> search_folders(const std::vector<Option>& options, const Strings& system_folders) {
  std::vector<Folder> folders{{"./", ""}};
  size_t position = 0;
  for (const Option& option : options) {
    if (!matches_any("-I -isystem -iquote -idirafter", option.flag)) continue;
    size_t reading = 0;
    for (const std::string& path : readings_of(option.value)) {
      folders.push_back({fmt::format("I{}.{}/", position, reading++), path.ends_with('/') ? path : path + "/"});
    }
    ++position;
  }
  for (const std::string& path : system_folders) folders.push_back({"system" + path + "/", path + "/"});
  return folders;
}

class Search {
 public:
  explicit Search(std::vector<Folder> folders) : folders_(std::move(folders)) {}

  void add_text(std::string text) { units_.push_back({std::make_shared<const Scan>(std::move(text)), std::nullopt}); }

  Discovery run() {
    // A header that a computed name finds can define macros that change what other names compute to.
    for (size_t followed = 0; followed < units_.size();) {
      while (followed < units_.size()) follow_literal_names(units_[followed++]);
      follow_computed_names();
    }
    for (const std::string_view word : {"__TIME__", "__DATE__", "__TIMESTAMP__"}) {
      if (may_use(word)) throw Bypass(fmt::format("uses {}", word));
    }
    result_.uses_file_names = !result_.headers.empty() && (may_use("__FILE__") || may_use("__builtin_FILE") ||
                                                           may_use("__builtin_source_location"));
    for (const Folder& folder : folders_) result_.looked_at.push_back(folder.path + ".");
    std::ranges::sort(result_.headers, {}, &FoundHeader::place);
    return std::move(result_);
  }

 private:
  void follow_literal_names(const Unit& unit) {
    for (const std::string_view operand : unit.scan->includes) {
      if (!follow(unit, operand) && !operand.empty()) computed_.emplace_back(&unit, operand);
    }
  }

  void follow_computed_names() {
    if (computed_.empty()) return;
    for (; units_with_macros_ < units_.size(); ++units_with_macros_) {
      for (const std::string_view definition : units_[units_with_macros_].scan->definitions) macros_.add(definition);
    }
    std::map<std::string_view, Strings> expansions;
    for (const auto& [unit, operand] : computed_) {
      const auto [known, is_new] = expansions.try_emplace(operand);
      if (is_new) known->second = macros_.expansions(operand);
      for (const std::string& expansion : known->second) follow(*unit, expansion);
    }
  }

  /// Tries every folder, not just up to the first match: that covers #include_next, and drivers' differing orders.
  /// False if `operand` is no literal name.
  bool follow(const Unit& from, std::string_view operand) {
    const bool quoted = operand.starts_with('"');
    if (!quoted && !operand.starts_with('<')) return false;
    const std::string name(operand.substr(1, operand.find(quoted ? '"' : '>', 1) - 1));
    if (name.ends_with('\\')) throw Bypass("has an escape in a header's name");
    if (name.starts_with('/')) {
      try_file({}, name, from.depth + 1);
      return true;
    }
    if (quoted && from.folder) try_file(*from.folder, name, from.depth + 1);
    for (const Folder& folder : folders_) try_file(folder, name, from.depth + 1);
    return true;
  }

  void try_file(const Folder& folder, const std::string& name, int depth) {
    const std::string place = folder.place + name;
    if (!tried_.insert(place).second) return;
    const std::string path = folder.path + name;
    result_.looked_at.push_back(path);
    const auto status = status_of(path);
    if (!status || S_ISDIR(status->st_mode)) return;
    if (!S_ISREG(status->st_mode)) throw Bypass(fmt::format("includes {}, which is not a regular file", path));
    if (depth > max_include_depth)
      throw OverLimit(fmt::format("is over the limit of {} nested includes", max_include_depth));

    const auto [file, is_new] = files_.try_emplace({status->st_dev, status->st_ino});
    if (is_new) file->second = read_header(path, place, *status);
    result_.headers.push_back({place, path, is_new ? file->second.digest : file->second.digest + file->second.place});

    // Through a link, the same file can have other neighbours.
    const auto up_to_name = [](const std::string& text) { return text.substr(0, text.rfind('/') + 1); };
    const auto parent = status_of(folder_of(path));
    if (!parent || file->second.parents.emplace(parent->st_dev, parent->st_ino).second) {
      units_.push_back({file->second.scan, Folder{up_to_name(place), up_to_name(path)}, depth});
    }
  }

  using FileId = std::pair<dev_t, ino_t>;
  struct Header {
    std::string place;
    std::string digest;
    std::shared_ptr<const Scan> scan;
    std::set<FileId> parents;
  };

  Header read_header(const std::string& path, const std::string& place, const struct stat& status) {
    if (files_.size() > max_headers) throw OverLimit(fmt::format("is over the limit of {} headers", max_headers));
    bytes_ += static_cast<size_t>(status.st_size);
    if (bytes_ > max_source_size) throw OverLimit("its headers are over the limit of 256 MiB of source");
    const File file = File::open(path, O_RDONLY);
    if (!file) throw Bypass(fmt::format("includes {}, which cannot be read", path));
    std::string content = file.read_all();
    result_.versions += version_of(status);
    Header header{place, digest(content), nullptr, {}};
    header.scan = remembered_scan(header.digest, std::move(content));
    return header;
  }

  /// Whether `word` is in the text, or could be pasted together from identifiers that are.
  bool may_use(std::string_view word) const {
    bool has_an_end = false;
    for (const Unit& unit : units_) {
      for (const std::string_view found : unit.scan->reserved_words) {
        if (found == word) return true;
        has_an_end = has_an_end || word.starts_with(found) || word.ends_with(found);
      }
    }
    if (!has_an_end) return false;
    std::set<std::string_view> pieces;
    for (const Unit& unit : units_) {
      const std::string_view text = unit.scan->text;
      for (size_t at = 0; at < text.size(); ++at) {
        const std::string_view identifier = identifier_at(text, at);
        if (!identifier.empty() && contains(word, identifier)) pieces.insert(identifier);
        at += identifier.size();
      }
    }
    std::set<size_t> reachable{0};
    for (const size_t start : reachable) {
      for (const std::string_view piece : pieces) {
        if (word.substr(start).starts_with(piece)) reachable.insert(start + piece.size());
      }
    }
    return reachable.contains(word.size());
  }

  const std::vector<Folder> folders_;
  std::deque<Unit> units_;
  std::vector<std::pair<const Unit*, std::string_view>> computed_;
  Macros macros_;
  size_t units_with_macros_ = 0;
  std::set<std::string> tried_;
  std::map<FileId, Header> files_;
  size_t bytes_ = 0;
  Discovery result_;
};

}  // namespace

void check_options_are_modelled(std::string_view options) {
  for (const Option& option : parse_options(options)) {
    const bool known = matches_any(
        "-D -U -I -include -imacros -isystem -iquote -idirafter -s -x -w -g -g0 -g1 -g2 -g3 "
        "-gline-tables-only -O* -W* -cl-* -ze-* -m32 -m64 -std=* -spir-std=* -create-library "
        "-enable-link-options -profiling -allow-zebin -no-prera-scheduling -ffp-* -fdenormal-* "
        "-fno-* -ffast-math -funroll-loops -fpreserve-vec3-type -trigraphs -pedantic*",
        option.flag);
    const bool may_pass_a_file = matches_any("-Wp,* -Wl,* -Wa,*", option.flag) || contains(option.flag, "/") ||
                                 contains(option.flag, "dump") || option.value.starts_with('=');
    // A driver that does not know quotes would find further options inside this one.
    const bool may_hide_options =
        contains(option.value, " -I") || contains(option.value, " -i") || contains(option.value, " -D");
    if (!known || may_pass_a_file || may_hide_options) {
      throw Bypass(fmt::format("option {} may name a file that clkiln cannot follow", option.text));
    }
  }
}

Discovery discover_headers(const Recipe& recipe, std::string_view more_options, const Strings& system_folders) {
  const std::vector<Option> options = parse_options(joined_options(recipe.options, more_options));
  Search search(search_folders(options, system_folders));
  search.add_text(preamble_of(options));
  if (recipe.sources.size() == 1) {
    search.add_text(recipe.sources[0]);
  } else {
    std::string text;
    for (const std::string& source : recipe.sources) text += before_nul(source);
    search.add_text(std::move(text));
  }
  for (const EmbeddedHeader& header : recipe.headers) search.add_text(header.text);
  return search.run();
}

}  // namespace clkiln
