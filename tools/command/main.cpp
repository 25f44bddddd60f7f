// The clkiln command: reads the command line, and runs one subcommand.

#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"
#include "tools/command/documents.h"
#include "tools/command/offline/spellings.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/inspection/recorded_build.h"
#include "tools/lib/os/terminal.h"

namespace clkiln {
namespace {

struct Subcommand {
  /// What the user wants to do.
  const char* group;
  const char* name;
  const char* purpose;
  Work (*declare)(CLI::App&);
  bool takes_build_options = false;
};

Work completion_command(CLI::App& app);

constexpr const char* running = "Run an application with the cache";
constexpr const char* watching = "See what the cache does";
constexpr const char* tidying = "Keep the cache in order";
constexpr const char* sharing = "Share builds between machines";
constexpr const char* authoring = "Work on kernels";
constexpr const char* checking = "Check clkiln on this machine's drivers";
constexpr const char* setting_up = "Set up";

constexpr std::array subcommands{
    Subcommand{running, "run", "Run an application under the layer, then store what it built", run_command},
    Subcommand{running, "env", "Print the variables that `run` sets, for a shell or a modulefile", env_command},
    Subcommand{running, "flush", "Wait until this host's pending entries are stored and uploaded", flush_command},
    Subcommand{watching, "stats", "Show the counters and the cache's size", stats_command},
    Subcommand{watching, "explain", "Say why the latest builds hit, missed or were bypassed", explain_command},
    Subcommand{watching, "list", "List the entries, most recently used first", list_command},
    Subcommand{watching, "report", "Write a page that shows where build time goes", report_command},
    Subcommand{tidying, "trim", "Remove the least recently used entries, by size or by age", trim_command},
    Subcommand{tidying, "clear", "Remove all entries, sources, options and names", clear_command},
    Subcommand{tidying, "verify", "Check the stored entries and recipes for damage", verify_command},
    Subcommand{sharing, "export", "Write entries and recipes to a bundle", export_command},
    Subcommand{sharing, "import", "Add a bundle's entries and recipes to the cache", import_command},
    Subcommand{sharing, "push", "Upload the entries that are here and that the remote lacks", push_command},
    Subcommand{sharing, "warm", "Build every recorded recipe on each installed device", warm_command},
    Subcommand{sharing, "keygen", "Make the keys with which machines trust each other's entries", keygen_command},
    Subcommand{authoring, "build", "Compile kernels ahead of time", build_command, true},
    Subcommand{authoring, "inspect", "Show what is inside a source, a binary or an entry", inspect_command, true},
    Subcommand{authoring, "diff", "Show how two of your builds differ, in their inputs and their kernels", diff_command,
               true},
    Subcommand{authoring, "extract",
               "Write a build's source, headers and options to a folder, with a script that repeats it",
               extract_command},
    Subcommand{authoring, "replay",
               "Run a captured launch again: check, edit and tune a kernel without its application", replay_command},
    Subcommand{authoring, "test", "Replay all captured launches under a folder, as tests of your kernels",
               test_command},
    Subcommand{authoring, "debug", "Run an application or a captured launch in gdb, with its kernels' sources",
               debug_command},
    Subcommand{checking, "doctor", "Check that clkiln works here, and say what to do if not", doctor_command},
    Subcommand{checking, "audit", "Test the key: find what the driver's compiler reads that the key lacks",
               audit_command},
    Subcommand{checking, "compare", "Test the layer: make random calls with and without it, and report what differs",
               compare_command},
    Subcommand{setting_up, "enable", "Switch the layer on for your logins, or for the whole machine", enable_command},
    Subcommand{setting_up, "disable", "Undo what `enable` has done", disable_command},
    Subcommand{setting_up, "config", "Show the settings, and where each comes from", config_command},
    Subcommand{setting_up, "completion", "Print the completion for bash or zsh", completion_command},
};

/// One screen.
std::string overview() {
  std::string help =
      "clkiln is a build cache for every OpenCL application.\n\n"
      "  clkiln run -- APP...    runs an application with it\n"
      "  clkiln explain          says what was compiled, and why";
  std::string_view group;
  for (const Subcommand& subcommand : subcommands) {
    help += subcommand.group == group ? " " : fmt::format("\n{}{}:\n  ", group.empty() ? "\n" : "", subcommand.group);
    help += subcommand.name;
    group = subcommand.group;
  }
  return help + "\n\n`clkiln COMMAND --help` has more on each, and `clkiln config` the settings.\n";
}

std::vector<CommandHelp> all_help() {
  std::vector<CommandHelp> commands;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App parser;
    subcommand.declare(parser);
    CommandHelp& help = commands.emplace_back(CommandHelp{subcommand.name, subcommand.purpose, parser.get_footer()});
    for (const CLI::Option* option : parser.get_options())
      help.options.emplace_back(option->get_name(false, true), option->get_description());
  }
  return commands;
}

Work completion_command(CLI::App& app) {
  const auto what = std::make_shared<std::string>();
  app.add_option("what", *what, "bash, zsh, or builds for the keys and kernels that those offer")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "builds"}));
  return [what](const Settings& settings, const Strings&) {
    if (*what == "builds") {
      for (const std::string& name : names_of_latest_builds(CacheFolder(settings.cache_dir))) std::puts(name.c_str());
    } else {
      fmt::print("{}", *what == "zsh" ? zsh_completion(all_help()) : bash_completion(all_help()));
    }
    return 0;
  };
}

/// Takes the words that are not ours to read out of `words`, which start with the subcommand's name.
Strings take_foreign_words(const Subcommand& subcommand, const CLI::App& parser, Strings& words) {
  const auto dashes = parser.get_footer().empty() ? words.end() : std::ranges::find(words, "--");
  Strings foreign(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());
  if (!subcommand.takes_build_options) return foreign;
  const SortedWords sorted = sort_words(parser, {words.begin() + 1, words.end()});
  foreign.insert(foreign.begin(), sorted.for_compiler.begin(), sorted.for_compiler.end());
  words.resize(1);
  words.insert(words.end(), sorted.for_parser.begin(), sorted.for_parser.end());
  return foreign;
}

int run(Strings words) {
  if (words.size() == 4 && words[0] == "--write-documents") {  // for our own build
    write_output(words[1], manual_page(all_help()));
    write_output(words[2], bash_completion(all_help()));
    write_output(words[3], zsh_completion(all_help()));
    return 0;
  }
  if (words.empty() || matches_any({"--help", "-h", "help"}, words[0])) {
    fmt::print("{}", overview());
    return words.empty() ? 2 : 0;
  }
  CLI::App app("A build cache and compiler front for every OpenCL application", "clkiln");
  app.set_version_flag("--version", "clkiln " CLKILN_VERSION);
  app.require_subcommand(1);
  Work work;
  Strings after_dashes;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.purpose);
    if (words[0] != subcommand.name) continue;
    work = subcommand.declare(*parser);
    after_dashes = take_foreign_words(subcommand, *parser, words);
  }
  if (!work && !words[0].starts_with('-')) throw UsageError("there is no subcommand " + words[0]);
  try {
    app.parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (!work) throw UsageError("the subcommand must come first");
  prepare_hashing();
  const Settings settings = load_settings();
  if (!matches_any({"run", "doctor"}, words[0]))
    std::ranges::for_each(settings.problems, warn);  // those two tell in their own way
  const int status = work(settings, after_dashes);
  close_standard_output();
  return status;
}

std::string command_for_help(const Strings& words) {
  const bool has_subcommand = !words.empty() && std::ranges::count(subcommands, words[0], &Subcommand::name) > 0;
  return has_subcommand ? fmt::format("clkiln {} --help", words[0]) : "clkiln --help";
}

}  // namespace

CacheFolder open_cache(const Settings& settings) {
  CacheFolder cache(settings.cache_dir);
  if (const std::string trouble = cache.prepare(); !trouble.empty()) fail("cache_dir: {}", trouble);
  return cache;
}

}  // namespace clkiln

int main(int count, char** arguments) {
  clkiln::Strings words;
  try {
    words.assign(arguments + 1, arguments + count);
    if (clkiln::name_of(arguments[0]) == "opencl-aot") words.insert(words.begin(), "build");
    return clkiln::run(words);
  } catch (const clkiln::UsageError& error) {
    clkiln::warn(fmt::format("{} (see {})", error.what(), clkiln::command_for_help(words)));
    return 2;
  } catch (const clkiln::ErrorWithList& error) {
    clkiln::warn(error.what());
    clkiln::write_standard_error(clkiln::join(error.lines, "\n") + "\n");
    return 1;
  } catch (const std::exception& error) {
    clkiln::warn(error.what());
    return 1;
  }
}
