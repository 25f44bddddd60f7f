#include "tools/worker/compilers/nvidia/libraries.h"

#include "runtime/support/os/files.h"

namespace clkiln::nvidia {
namespace {

struct LoadedLibraries {
  Libraries files = Libraries::installed();
  SharedLibrary front_end{files.front_end.path, SharedLibrary::Binding::lazy};
  SharedLibrary assembler{files.assembler.path, SharedLibrary::Binding::lazy};
};

const LoadedLibraries& loaded() {
  static const LoadedLibraries& libraries = *new LoadedLibraries;
  return libraries;
}

template <typename Function>
Function* function_named(const SharedLibrary& library, const std::string& name) {
  if (!library) fail("{}", library.trouble());
  auto* const function = library.function<Function>(name.c_str());
  if (function == nullptr) fail("NVIDIA's compiler {} has no function {}", loaded().files.version(), name);
  return function;
}

template <typename Function>
Function* of_front_end(const char* name) {
  return function_named<Function>(loaded().front_end, name);
}

template <typename... Arguments>
int call_assembler(const std::string& name, Arguments... arguments) {
  return function_named<int(Arguments...)>(loaded().assembler, "nvPTXCompiler" + name)(arguments...);
}

std::string take_bytes(Buffer* buffer) {
  size_t size = 0;
  const char* const start = of_front_end<const char*(Buffer*, size_t*)>("NvCliGetBufferData")(buffer, &size);
  std::string bytes = start != nullptr ? std::string(start, size) : "";
  if (buffer != nullptr) of_front_end<void(Buffer**)>("NvCliFreeBuffer")(&buffer);
  return bytes;
}

/// Each of the front end's functions ends in an output and a log.
template <typename Function, typename... Arguments>
Output call_front_end(const char* name, Arguments... arguments) {
  Buffer* bytes = nullptr;
  Buffer* log = nullptr;
  const bool succeeded = of_front_end<Function>(name)(arguments..., &bytes, &log) == 0;
  return {succeeded, take_bytes(bytes), std::string(before_nul(take_bytes(log)))};
}

std::vector<Property> properties_of(const Setup& setup, const std::vector<EmbeddedHeader>& headers) {
  const auto address_of = [](const std::string& text) { return reinterpret_cast<Property>(text.c_str()); };
  std::vector<Property> list;
  for (size_t i = 0; i < setup.properties.size(); ++i)
    list.insert(list.end(), {Setup::tag_of_first_property + i, setup.properties.at(i)});
  for (const EmbeddedHeader& header : headers)
    list.insert(list.end(), {tag_of_header, address_of(header.text), address_of(header.name)});
  list.push_back(0);
  return list;
}

std::string options_of(const Setup& setup, const Recipe& recipe) {
  return recipe.step == Step::link ? recipe.options : recipe.options + setup.front_end_options;
}

std::string result_of(void* assembler, const std::string& part) {
  size_t size = 0;
  if (call_assembler("Get" + part + "Size", assembler, &size) != 0 || size == 0) return {};
  std::string bytes(size + 1, '\0');
  call_assembler("Get" + part, assembler, bytes.data());
  bytes.pop_back();
  return bytes;
}

std::string lines_of(void* assembler, const std::string& log) {
  std::string text(before_nul(result_of(assembler, log)));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace

void load_libraries(const Setup& setup) {
  if (loaded().files.build() != setup.libraries)
    fail("{} is of another version of NVIDIA's driver", real_path(loaded().files.front_end.path));
  of_front_end<CompileSource>("NvCliCompileSource");
  function_named<void()>(loaded().assembler, "nvPTXCompilerCreate");
}

Output bitcode_of_source(const Setup& setup, const Recipe& recipe) {
  return call_front_end<CompileSource>("NvCliCompileSource", recipe.text().c_str(), options_of(setup, recipe).c_str(),
                                       properties_of(setup, recipe.headers).data());
}

Output linked_bitcode(const Strings& objects) {
  struct Part {
    const char* bytes;
    size_t size;
  };
  using Link = int(unsigned count, const Part* parts, const char* options, const Property* properties, Buffer** bitcode,
                   Buffer** log);
  std::vector<Part> parts;
  for (const std::string& object : objects) parts.push_back({object.data(), object.size()});
  return call_front_end<Link>("NvCliLinkBitcode", parts.size(), parts.data(), "", nullptr);
}

Output ptx_of_bitcode(const Setup& setup, const Recipe& recipe, const std::string& bitcode) {
  return call_front_end<CompileBitcode>("NvCliCompileBitcode", bitcode.data(), bitcode.size(),
                                        options_of(setup, recipe).c_str(), properties_of(setup, {}).data());
}

Output cubin_of_ptx(std::string_view ptx, Strings words) {
  std::vector<char*> arguments;  // the assembler may write into them
  for (std::string& word : words) arguments.push_back(word.data());
  const std::string text(before_nul(ptx));
  void* assembler = nullptr;
  if (call_assembler("Create", &assembler, text.size(), text.c_str()) != 0) fail("NVIDIA's assembler does not start");
  const bool succeeded = call_assembler("Compile", assembler, static_cast<int>(words.size()), arguments.data()) == 0;
  Output output{succeeded, succeeded ? result_of(assembler, "CompiledProgram") : "",
                lines_of(assembler, "ErrorLog") + "\n" + lines_of(assembler, "InfoLog")};
  call_assembler("Destroy", &assembler);
  return output;
}

}  // namespace clkiln::nvidia
