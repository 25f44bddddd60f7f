// The clkiln command: reads the command line, and runs one subcommand.

#include "runtime/support/hash.h"
#include "runtime/support/os/streams.h"
#include "tools/command/documents.h"
#include "tools/command/offline/spellings.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"
#include "tools/lib/inspection/recorded_build.h"

namespace clkiln {
namespace {

struct Subcommand {
  const char* name;
  const char* purpose;
  Work (*declare)(CLI::App&);
};

Work completion_command(CLI::App& app);

constexpr std::array subcommands{
    Subcommand{"run", "Run an application under the layer, then store what it built", run_command},
    Subcommand{"env", "Print the variables that `run` sets, for a shell or a modulefile", env_command},
    Subcommand{"flush", "Wait until this host's pending entries are stored and uploaded", flush_command},
    Subcommand{"stats", "Show the counters and the cache's size", stats_command},
    Subcommand{"list", "List the entries, most recently used first", list_command},
    Subcommand{"explain", "Say why the latest builds hit, missed or were bypassed", explain_command},
    Subcommand{"verify", "Check every entry and recipe", verify_command},
    Subcommand{"trim", "Remove the least recently used entries, by size or by age", trim_command},
    Subcommand{"clear", "Remove all entries, sources, options and names", clear_command},
    Subcommand{"config", "Show the settings, and where each comes from", config_command},
    Subcommand{"build", "Compile kernels ahead of time", build_command},
    Subcommand{"inspect", "Show what is inside a source, a binary or an entry", inspect_command},
    Subcommand{"diff", "Show what differs between two builds, and in their kernels", diff_command},
    Subcommand{"extract", "Write a build's source, headers and options to a folder, with a script that repeats it",
               extract_command},
    Subcommand{"debug", "Run an application in gdb, with its kernels' sources", debug_command},
    Subcommand{"export", "Write entries and recipes to a bundle", export_command},
    Subcommand{"import", "Add a bundle's entries and recipes to the cache", import_command},
    Subcommand{"push", "Upload the entries that are here and that the remote lacks", push_command},
    Subcommand{"warm", "Build every recorded recipe on each installed device", warm_command},
    Subcommand{"keygen", "Make the keys with which machines trust each other's entries", keygen_command},
    Subcommand{"doctor", "Check that clkiln works here, and say what to do if not", doctor_command},
    Subcommand{"audit", "Watch the driver's compiler, and report what it reads that the key lacks", audit_command},
    Subcommand{"compare", "Make random calls with and without the layer, and report what differs", compare_command},
    Subcommand{"report", "Write a page that shows where build time goes", report_command},
    Subcommand{"completion", "Print the completion for bash or zsh", completion_command},
};

std::string settings_help() {
  std::string help = "Settings (keys in config.toml, or these variables):\n";
  for (const Setting& setting : setting_table())
    help += fmt::format("  {:<26}{}\n", setting.variable(), setting.meaning);
  return help;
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
    if (*what != "builds") return fmt::print("{}", (*what == "zsh" ? zsh_completion : bash_completion)(all_help())), 0;
    for (const std::string& name : names_of_latest_builds(CacheFolder(settings.cache_dir))) std::puts(name.c_str());
    return 0;
  };
}

int run(Strings words) {
  if (words.size() == 4 && words[0] == "--write-documents") {  // for our own build
    write_output(words[1], manual_page(all_help()));
    write_output(words[2], bash_completion(all_help()));
    write_output(words[3], zsh_completion(all_help()));
    return 0;
  }
  CLI::App app("A build cache and compiler front for every OpenCL application", "clkiln");
  app.set_version_flag("--version", "clkiln " CLKILN_VERSION);
  app.require_subcommand(1);
  Work work;
  Strings after_dashes;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.purpose);
    if (words.empty() || words[0] != subcommand.name) continue;
    work = subcommand.declare(*parser);
    // What follows `--` is not ours to read.
    const auto dashes = parser->get_footer().empty() ? words.end() : std::ranges::find(words, "--");
    if (dashes != words.end()) after_dashes.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  app.footer(settings_help());
  if (work && matches_any({"build", "inspect", "diff"}, words[0])) {
    const Strings early = take_build_options(words);
    after_dashes.insert(after_dashes.begin(), early.begin(), early.end());
  }
  if (work && words[0] == "build") {
    words = respell_build({words.begin() + 1, words.end()});
    words.insert(words.begin(), "build");
  }
  if (!work && !words.empty() && !words[0].starts_with('-')) throw UsageError("there is no subcommand " + words[0]);
  try {
    app.parse(words.empty() ? Strings{"--help"} : Strings(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return words.empty() ? 2 : 0;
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

}  // namespace

CacheFolder open_cache(const Settings& settings) {
  CacheFolder cache(settings.cache_dir);
  if (const std::string trouble = cache.prepare(); !trouble.empty()) fail("cache_dir: {}", trouble);
  return cache;
}

}  // namespace clkiln

int main(int count, char** arguments) {
  try {
    clkiln::Strings words(arguments + 1, arguments + count);
    if (clkiln::name_of(arguments[0]) == "opencl-aot") words.insert(words.begin(), "build");
    return clkiln::run(words);
  } catch (const clkiln::UsageError& error) {
    clkiln::warn(fmt::format("{} (see clkiln --help)", error.what()));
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
