#include "tools/command/subcommand.h"
#include "tools/lib/transfer/keys.h"

namespace clkiln {

Work keygen_command(CLI::App& app) {
  struct Options {
    std::string name;
  };
  const auto given = std::make_shared<Options>();
  app.add_option("name", given->name, "The path of both files, without an ending")->required();
  return [given](const Settings& /*settings*/, const Strings&) {
    write_key_pair(given->name);
    fmt::print("{0}.key is the signing_key: keep it secret. {0}.pub goes into others' trusted_keys.\n",
               printable(given->name));
    return 0;
  };
}

}  // namespace clkiln
