// Prints the milliseconds from creating a program to having its kernel's first result, that result, and the peak KiB.
//   first_result source FILE [OPTIONS [SAVE]]    SAVE gets the binary, asked for after the launch
//   first_result binary FILE [OPTIONS]
#include <sys/resource.h>

#include "benchmarks/application.h"

namespace clkiln::benchmark {

void save_binary(cl_program program, const std::string& path) {
  std::string binary(ask(clGetProgramInfo, CL_PROGRAM_BINARY_SIZES, program).as<size_t>(), '\0');
  char* bytes = binary.data();
  must(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
  replace_file(path, binary);
}

void measure(const Strings& arguments) {
  Application application(256);
  const bool from_source = arguments.at(0) == "source";
  std::string input = from_source ? read_file(arguments.at(1)) : "";

  const Stopwatch stopwatch;
  if (!from_source) input = read_file(arguments.at(1));  // an application that keeps binaries has to read them
  cl_program program = application.build(input, from_source, arguments.size() > 2 ? arguments[2] : "");
  application.launch(application.kernel_of(program), 256, 16);
  application.read(1);
  const double milliseconds = stopwatch.elapsed() / 1.0ms;
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  fmt::print("{} {} {}\n", milliseconds, application.values[0], used.ru_maxrss);

  if (arguments.size() > 3) save_binary(program, arguments[3]);
}

}  // namespace clkiln::benchmark

int main(int count, char** arguments) { return clkiln::benchmark::run(clkiln::benchmark::measure, count, arguments); }
