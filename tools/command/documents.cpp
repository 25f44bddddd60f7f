#include "tools/command/documents.h"

#include <algorithm>

#include "runtime/support/settings.h"

namespace clkiln {
namespace {

std::string as_roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "`", ""), "-", "\\-"), "…", "...");
}

}  // namespace

std::string manual_page(const std::vector<CommandHelp>& commands) {
  std::string page = ".TH CLKILN 1 \"\" \"clkiln " CLKILN_VERSION
                     "\"\n.SH NAME\nclkiln \\- build cache and compiler front for OpenCL applications\n"
                     ".SH SYNOPSIS\n.B clkiln\n.I command\n[\\fIarguments\\fR]\n.SH COMMANDS\n";
  for (const CommandHelp& command : commands) {
    page += fmt::format(".SS {}\n{}.\n{}\n", command.name, as_roff(command.purpose), as_roff(command.usage));
    for (const auto& [names, meaning] : command.options) {
      if (names != "-h,--help") page += fmt::format(".TP\n.B {}\n{}\n", as_roff(names), as_roff(meaning));
    }
  }
  page +=
      ".SH SETTINGS\nEach is a key in /etc/clkiln/config.toml and $XDG_CONFIG_HOME/clkiln/config.toml, and a "
      "variable.\n";
  for (const Setting& setting : setting_table()) {
    page += fmt::format(".TP\n.B {}, {}\n{} (default: {})\n", setting.key, setting.variable(), as_roff(setting.meaning),
                        setting.initial.empty() ? "none" : setting.initial);
  }
  return page +
         ".SH EXIT STATUS\n0 done, 1 the work failed, 2 wrong usage. run and debug end as their application does.\n";
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += command.name + " ";
    Strings options;
    for (const auto& [spellings, meaning] : command.options)
      std::ranges::copy_if(split(spellings, ","), std::back_inserter(options),
                           [](const std::string& name) { return name.starts_with('-'); });
    cases += fmt::format("      {}) words='{}' ;;\n", command.name, join(options, " "));
  }
  return fmt::format(R"sh(_clkiln() {{
  local words='' current=${{COMP_WORDS[COMP_CWORD]}}
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $current == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _clkiln clkiln
)sh",
                     names, cases);
}

}  // namespace clkiln
