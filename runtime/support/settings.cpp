#include "runtime/support/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "runtime/support/config_file.h"
#include "runtime/support/os/files.h"
#include "runtime/support/os/system.h"
#include "runtime/support/os/this_process.h"
#include "runtime/support/quoting.h"
#include "runtime/support/rules.h"
#include "runtime/support/written_paths.h"

namespace clkiln {
namespace {

/// `sudo -E` keeps a user's home and settings. What root made there, that user could neither use nor remove.
void keep_root_out_of_users_cache(Settings& settings) {
  if (this_user() != 0 || settings.cache_dir.empty()) return;
  const uint32_t owner = status_of(nearest_existing(settings.cache_dir)).value_or(FileStatus()).owner;
  Settings::Written& written = settings.written["cache_dir"];
  if (owner == 0 || (written.origin != "default" && variable("SUDO_UID") != std::to_string(owner))) return;
  written.origin = fmt::format("root's own, since {} is another user's", settings.cache_dir);
  settings.cache_dir = home_of_root() + "/.cache/clkiln";
  written.value = settings.cache_dir;
}

Strings parse_list(const std::string& text, std::string (*parse)(const std::string&)) {
  Strings items = split(text, ":");
  std::ranges::transform(items, items.begin(), parse);
  return items;
}

bool parse_switch(const std::string& text) {
  const std::string word = lower_case(trim(text));
  if (matches_any({"on", "1", "true", "yes"}, word)) return true;
  if (matches_any({"off", "0", "false", "no"}, word)) return false;
  fail("it must be on or off");
}

template <typename Choice>
Choice parse_choice(const std::string& text, const Strings& names) {
  const auto found = std::ranges::find(names, lower_case(trim(text)));
  if (found == names.end()) fail("it must be one of {}", join(names, ", "));
  return static_cast<Choice>(found - names.begin());
}

/// A number that is not negative, and the unit after it in lower case.
std::pair<double, std::string> parse_quantity(std::string_view text, std::string_view complaint) {
  text = trim(text);
  double number = -1;
  const char* end = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr;
  if (!(number >= 0)) fail("{}", complaint);
  return {number, lower_case(trim({end, text.end()}))};
}

std::string checked_options(const std::string& text) {
  if (has_unbalanced_quote(text)) fail("a quote is not closed");
  return text;
}

Mode parse_mode(const std::string& text) { return parse_choice<Mode>(text, {"on", "off", "readonly", "refresh"}); }

std::string checked_label(const std::string& text) {
  if (trim(text).empty()) fail("it must not be empty");
  return std::string(trim(text));
}

bool checked_veto(const std::string& text) {
  if (lower_case(trim(text)) != "off") fail("a rule can only turn it off");
  return true;
}

using Text = const std::string&;

Rule parse_rule(const ConfigFile::Table& values, const std::string& origin) {
  const std::map<std::string, void (*)(Rule&, Text)> parsers{
      {"application", [](Rule& r, Text v) { r.application = v; }},
      {"device", [](Rule& r, Text v) { r.device = v; }},
      {"source", [](Rule& r, Text v) { r.source = v; }},
      {"add_options", [](Rule& r, Text v) { r.add_options = checked_options(v); }},
      {"remove_options", [](Rule& r, Text v) { r.remove_options = checked_options(v); }},
      {"mode", [](Rule& r, Text v) { r.mode = parse_mode(v); }},
      {"remote", [](Rule& r, Text v) { r.keeps_from_remote = checked_veto(v); }},
      {"build_ahead", [](Rule& r, Text v) { r.build_ahead = parse_switch(v); }},
      {"share_sources", [](Rule& r, Text v) { r.share_sources = parse_switch(v); }}};
  Rule rule{.origin = origin};
  for (const auto& [key, pieces] : values) {
    if (!parsers.contains(key)) fail("a rule has no key {}", key);
    // It would match nothing, where its writer has meant any of them.
    if (pieces.size() != 1 && !key.ends_with("_options")) fail("{} takes one value", key);
    try {
      parsers.at(key)(rule, join(pieces, " "));
    } catch (const Error& error) {
      fail("{}: {}", key, error.what());
    }
    rule.written.emplace_back(key, join(pieces, " "));
  }
  return rule;
}

std::string checked_remote(const std::string& text) {
  if (text == "off") return {};
  if (!text.empty() && !matches_any({"s3://*", "redis://*", "rediss://*", "valkey://*", "valkeys://*", "http://*",
                                     "https://*", "file:///*"},
                                    text))
    fail("it must start with s3://, redis://, rediss://, http://, https:// or file:///");
  return text.starts_with("file:") ? "file://" + parse_path(text.substr(7)) : text;
}

std::string hidden(const std::string& secret) { return secret.empty() ? "" : "***"; }

std::string parse_key(const std::string& text) { return is_key_text(text) ? text : parse_path(text); }

/// A secret key may also have been given where public ones belong.
std::string without_key_text(const std::string& text) {
  Strings keys = split(text, ":");
  std::ranges::replace_if(keys, is_key_text, "***");
  return contains(text, "clkiln-secret-key-1 ") ? "***" : join(keys, ":");
}

constexpr std::array table{
    Setting{"cache_dir", "${XDG_CACHE_HOME}/clkiln", "the cache's folder",
            [](Settings& s, Text v) { s.cache_dir = parse_path(v); }},
    Setting{"readonly_dirs", "", "further caches that are only read, separated by `:`",
            [](Settings& s, Text v) { s.readonly_dirs = parse_list(v, parse_path); }},
    Setting{"max_size", "5G", "the most that the cache's folder may take; the least recently used go first",
            [](Settings& s, Text v) { s.max_size = parse_size(v); }},
    Setting{"mode", "on", "`on`; `off`: no cache; `readonly`: store nothing; `refresh`: compile and store again",
            [](Settings& s, Text v) { s.mode = parse_mode(v); }},
    Setting{"label", "", "the application's name in rules, filters and reports, in place of the program's",
            [](Settings& s, Text v) { s.label = checked_label(v); }},
    Setting{"claim_timeout", "5min", "how long a build waits for another process that is compiling the same",
            [](Settings& s, Text v) { s.claim_timeout = parse_duration(v); }},
    Setting{"build_ahead", "on", "on a miss, build on free cores what earlier runs asked for next",
            [](Settings& s, Text v) { s.build_ahead = parse_switch(v); }},
    Setting{"log", "", "a file, or `-` for standard error, that gets one line for each build",
            [](Settings& s, Text v) { s.log = v == "-" ? v : parse_path(v); }},
    Setting{"unknown_drivers", "off", "also cache on drivers that clkiln does not know",
            [](Settings& s, Text v) { s.unknown_drivers = parse_switch(v); }},
    Setting{"compiler", "auto", "for Intel's and NVIDIA's GPUs: `auto`, `igc`, `nvidia` or `driver`",
            [](Settings& s, Text v) {
              s.compiler = parse_choice<CompilerChoice>(v, {"auto", "igc", "nvidia", "driver"});
            }},
    Setting{"igc_timeout", "60min", "how long IGC or NVIDIA's compiler may take for one build before that fails",
            [](Settings& s, Text v) { s.igc_timeout = parse_duration(v); }},
    Setting{"add_options", "", "options to add to each build",
            [](Settings& s, Text v) { s.for_all.add_options = checked_options(v); }},
    Setting{"remove_options", "", "options to take out of each build; one may end in `*`",
            [](Settings& s, Text v) { s.for_all.remove_options = checked_options(v); }},
    Setting{"debug", "off", "build for a debugger", [](Settings& s, Text v) { s.debug = parse_switch(v); }},
    Setting{"debug_optimized", "off", "keep optimisation on in debug builds",
            [](Settings& s, Text v) { s.debug_optimized = parse_switch(v); }},
    Setting{"debugger", "", "a debugger plug-in to use instead of the built-in one",
            [](Settings& s, Text v) { s.debugger = contains(v, "/") || exists(v) ? parse_path(v) : v; }},
    Setting{"report_dir", "", "where builds that fail or leave a log are reported",
            [](Settings& s, Text v) { s.report_dir = parse_path(v); }},
    Setting{"source_dir", "", "where sources are saved, and edited ones are taken from",
            [](Settings& s, Text v) { s.source_dir = parse_path(v); }},
    Setting{"remote", "", "a cache that machines share: `s3://…`, `redis(s)://…`, `http(s)://…`, `file://…` or `off`",
            [](Settings& s, Text v) {
              s.remote.url = checked_remote(v);
              s.remote.is_off = v == "off";
            },
            without_secrets},
    Setting{"share_sources", "off", "also upload sources, so that machines with other drivers can build ahead",
            [](Settings& s, Text v) { s.remote.share_sources = parse_switch(v); }},
    Setting{"remote_layout", "subdirs", "where an HTTP remote has its entries: `subdirs`, or `bazel` for bazel-remote",
            [](Settings& s, Text v) {
              s.remote.layout = parse_choice<RemoteLayout>(v, {"subdirs", "bazel"});
            }},
    Setting{"remote_token", "", "a bearer token for an HTTP remote",
            [](Settings& s, Text v) { s.remote.token = trim(v); }, hidden},
    Setting{"remote_certificate", "",
            "a PEM file with this machine's certificate, for a Redis or HTTPS server that asks for one",
            [](Settings& s, Text v) { s.remote.certificate = parse_path(v); }},
    Setting{"remote_certificate_key", "", "the file of that certificate's secret key, if it is not in the same file",
            [](Settings& s, Text v) { s.remote.certificate_key = parse_path(v); }},
    Setting{"remote_timeout", "250ms",
            "how long one application waits, in all, for a remote that makes no progress; on S3 the default is `5s`",
            [](Settings& s, Text v) { s.remote.timeout = parse_duration(v); }},
    Setting{"remote_expiry", "30d", "how long Redis keeps an upload",
            [](Settings& s, Text v) { s.remote.expiry = parse_duration(v); }},
    Setting{"signing_key", "", "the secret key that signs uploads and bundles: its file, or its text",
            [](Settings& s, Text v) { s.remote.signing_key = parse_key(v); }, without_key_text},
    Setting{"trusted_keys", "", "public keys whose entries and bundles are accepted: files or texts, separated by `:`",
            [](Settings& s, Text v) { s.remote.trusted_keys = parse_list(v, parse_key); }, without_key_text},
};

bool may_veto(const Setting& setting) { return matches_any({"remote", "share_sources", "mode", "label"}, setting.key); }

void apply(Settings& settings, const Setting& setting, const std::string& value, const std::string& origin) {
  const std::string shown = setting.shown != nullptr ? setting.shown(value) : value;
  try {
    setting.parse(settings, value);
    settings.written[std::string(setting.key)] = {shown, origin};
    limit_rules_by(settings, setting.key);
  } catch (const Error& error) {
    if (may_veto(setting)) settings.may_have_missed_a_veto = true;
    settings.problems.push_back(fmt::format("{}: {} = \"{}\" is ignored: {}{}", origin, setting.key, shown,
                                            error.what(), may_veto(setting) ? "; nothing is uploaded" : ""));
  }
}

/// Whether one slip of the hand turns one name into the other.
bool is_near(std::string_view one, std::string_view other) {
  if (one.size() > other.size()) std::swap(one, other);
  const size_t same_start = std::ranges::mismatch(one, other).in1 - one.begin();
  const size_t same_end = std::mismatch(one.rbegin(), one.rend(), other.rbegin()).first - one.rbegin();
  return same_start + same_end + (other.size() > 4 ? 2 : 1) >= other.size();
}

/// Others that start so, such as CLKILN_VERSION, may be a script's own.
void tell_of_misspelt_variables(Settings& settings) {
  for (const std::string& entry : environment()) {
    const std::string name(variable_name(entry));
    if (!name.starts_with("CLKILN_") || std::ranges::count(table, name, &Setting::variable) > 0) continue;
    const auto is_meant = [&](const Setting& one) { return is_near(lower_case(name.substr(7)), one.key); };
    const auto* meant = std::ranges::find_if(table, is_meant);
    if (meant == table.end()) continue;
    if (may_veto(*meant)) settings.may_have_missed_a_veto = true;
    settings.problems.push_back(fmt::format("{} is no setting, and is ignored{}; did you mean {}?", name,
                                            may_veto(*meant) ? "; nothing is uploaded" : "", meant->variable()));
  }
}

void apply_file(Settings& settings, const std::string& path) {
  const auto text = read_file_if_present(path);
  if (!text) return;
  const ConfigFile file = parse_config(*text, path);
  for (const auto& [key, pieces] : file.values) {
    const auto* setting = std::ranges::find(table, key, &Setting::key);
    if (setting == table.end()) {
      settings.problems.push_back(fmt::format("{}: there is no setting {}", path, key));
    } else {
      apply(settings, *setting, join(pieces, key.ends_with("_options") ? " " : ":"), path);
    }
  }
  for (const ConfigFile::Table& rule : file.rules) {
    try {
      settings.rules.push_back(parse_rule(rule, path));
    } catch (const Error& error) {
      settings.may_have_missed_a_veto = true;
      settings.problems.push_back(
          fmt::format("{}: a rule is ignored, and nothing is uploaded: {}", path, error.what()));
    }
  }
}

}  // namespace

std::string Setting::variable() const {
  std::string name = "CLKILN_";
  for (const char c : key) name += c == '_' ? c : static_cast<char>(c - 'a' + 'A');
  return name;
}

Strings Settings::cache_roots() const {
  Strings roots = readonly_dirs;
  if (!cache_dir.empty()) roots.insert(roots.begin(), cache_dir);
  return roots;
}

std::span<const Setting> setting_table() { return table; }

Strings config_files() {
  Strings files{"/etc/clkiln/config.toml"};
  const std::string folder = xdg_folder("XDG_CONFIG_HOME", ".config");
  if (!folder.empty()) files.push_back(folder + "/clkiln/config.toml");
  return files;
}

Settings load_settings(const Strings& files) {
  Settings settings;
  const bool homeless = xdg_folder("XDG_CACHE_HOME", ".cache").empty();
  for (const Setting& setting : table) {
    settings.written[std::string(setting.key)].origin = "default";
    if (setting.initial.empty() || (homeless && contains(setting.initial, "${"))) continue;
    apply(settings, setting, std::string(setting.initial), "default");
  }
  for (const std::string& path : files) {
    try {
      apply_file(settings, path);
    } catch (const Error& error) {
      settings.may_have_missed_a_veto = true;
      settings.problems.push_back(fmt::format("{}; the file is ignored, and nothing is uploaded", error.what()));
    }
  }
  for (const Setting& setting : table) {
    const std::string name = setting.variable();
    // An empty label is most likely a variable that a job has failed to set.
    const bool is_set = !variable(name).empty() || (setting.key == "label" && has_variable(name));
    if (is_set) apply(settings, setting, variable(name), name);
  }
  tell_of_misspelt_variables(settings);
  widen_for_rules(settings);
  if (!settings.remote.url.empty() && settings.remote.signing_key.empty() && settings.remote.trusted_keys.empty()) {
    settings.problems.emplace_back(
        "remote is ignored: it needs trusted_keys or a signing_key (see clkiln keygen --help)");
    settings.remote.url.clear();
  }
  keep_root_out_of_users_cache(settings);
  // S3 takes tens of milliseconds for each answer.
  Settings::Written& timeout = settings.written["remote_timeout"];
  if (settings.remote.url.starts_with("s3:") && timeout.origin == "default") {
    timeout.value = "5s";
    settings.remote.timeout = parse_duration(timeout.value);
  }
  return settings;
}

bool is_key_text(std::string_view value) {
  // A key that has lost its label, or was encoded again, still has a longer word than a path has.
  const auto is_long = [](const std::string& word) { return word.size() >= 120; };
  return contains(value, "clkiln-secret-key-1 ") || contains(value, "clkiln-public-key-1 ") ||
         std::ranges::any_of(split(value, "/.-_ \t\r\n"), is_long);
}

std::string without_secrets(const std::string& url) {
  if (url.starts_with("file:")) return url;
  const size_t start = contains(url, "://") ? url.find("://") + 3 : 0;
  const size_t at = url.rfind('@');
  const std::string shown = at == std::string::npos ? url : url.substr(0, start) + "***" + url.substr(at);
  return shown.substr(0, shown.find('?'));
}

uint64_t parse_size(const std::string& text) {
  constexpr std::string_view complaint = "it must be a size such as 500M or 5G";
  auto [size, unit] = parse_quantity(text, complaint);
  if (unit.ends_with('b')) unit.resize(unit.size() - (unit.size() == 3 && unit[1] == 'i' ? 2 : 1));
  const size_t power = unit.empty() ? 0 : std::string_view(" kmgt").find(unit);
  if (unit.size() > 1 || power == std::string_view::npos) fail("{}", complaint);
  size *= static_cast<double>(uint64_t{1} << (10 * power));
  if (size > 1e18) fail("{}", complaint);
  return static_cast<uint64_t>(size);
}

Duration parse_duration(const std::string& text) {
  constexpr std::string_view complaint = "it must be a time such as 250ms, 10s, 5min, 2h or 7d";
  const std::map<std::string, Duration> units{
      {"ms", 1ms}, {"s", 1s}, {"min", 1min}, {"h", 1h}, {"d", std::chrono::days(1)}};
  const auto [count, unit] = parse_quantity(text, complaint);
  if (!units.contains(unit) || count > 1e7) fail("{}", complaint);
  return std::chrono::floor<Duration>(count * units.at(unit));
}

}  // namespace clkiln
