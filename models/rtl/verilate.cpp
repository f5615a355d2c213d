#include "models/rtl/verilate.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include "models/rtl/sources.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "support/messages.hpp"
#include "support/subprocess.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets one.
  return value != nullptr ? value : "";
}

/// Empty if there is none to write to.
fs::path cache_folder() {
  const std::string home = variable("HOME");
  fs::path folder = variable("XDG_CACHE_HOME");
  if (folder.empty() && !home.empty()) folder = fs::path(home) / ".cache";
  if (folder.empty()) return {};
  folder = fs::absolute(folder / "tilesim" / "rtl");
  std::error_code error;
  fs::create_directories(folder, error);
  return access(folder.c_str(), W_OK) == 0 ? folder : fs::path();
}

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// "    VL_IN8(&clk,0,0);", or "VL_IN8((&a)[4],7,0);" for an unpacked array.
std::string port_list(const std::string& header) {
  std::string list;
  for (const std::string_view raw : split(header, '\n')) {
    const std::string_view line = trimmed(raw);
    if (!line.starts_with("VL_IN") && !line.starts_with("VL_OUT")) continue;
    const std::vector<std::string_view> fields = split(line.substr(0, line.rfind(')')), ',');
    const std::string_view name = fields[0].substr(fields[0].find('&') + 1);
    const int64_t bits =
        std::abs(parse_integer(fields.at(1)).value() - parse_integer(fields.at(2)).value()) + 1;
    list += fmt::format("PORT({}, {}, {})\n", name.substr(0, name.find(')')),
                        line.starts_with("VL_IN") && !line.starts_with("VL_INOUT"), bits);
  }
  return list;
}

/// It calls the compiler itself, because Verilator's makefiles break on a path with a blank.
class Builder {
 public:
  Builder(const RtlDesign& design, bool with_tracing)
      : design_(design),
        with_tracing_(with_tracing),
        cache_(cache_folder()),
        work_(cache_.empty() ? fs::temp_directory_path() : cache_) {
    if (cache_.empty()) cache_ = work_.path();
    if (design_.sources.empty()) export_rtl(work_.path());
    for (const fs::path& file : design_.sources.empty() ? rtl_files_in(work_.path()) : design_.sources) {
      sources_.push_back(design_.sources.empty() ? file.filename() : file);
    }
    for (const fs::path& folder : design.include_folders) sources_.push_back("-I" + folder.string());
    for (const auto& [name, value] : design.defines) sources_.push_back(fmt::format("-D{}={}", name, value));
    tools_ =
        run({"verilator", "--version"}) + run({"c++", "--version"}) + joined(compiler_flags()) + shim_text();
  }

  ShimFactory load() {
    const std::string text = run(Names{"verilator", "-E", "-P"} + sources_);
    const fs::path library = cache_ / (content_hash(tools_ + joined(verilator_flags()) + text) + ".so");
    if (!fs::exists(library)) build(library);
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread.
      throw InputError(fmt::format("cannot load the Verilated '{}': {}", design_.top, dlerror()));
    }
    return reinterpret_cast<ShimFactory>(dlsym(handle, "tilesim_make_shim"));
  }

 private:
  std::string run(const Names& words) const {
    constexpr size_t most_lines = 12;
    const ProgramOutput output = run_program(words, work_.path());
    if (output.succeeded) return output.text;
    const std::vector<std::string_view> lines = split(output.text, '\n');
    print_lines(
        words.front(),
        joined({lines.begin(), lines.begin() + std::clamp<size_t>(lines.size() - 1, 1, most_lines)}, "\n"));
    throw InputError(fmt::format("{} cannot build '{}'", words.front(), design_.top));
  }

  Names verilator_flags() const {
    Names flags{"--cc",         "--prefix",   "Vtop",        "--Mdir",      "model",
                "--top-module", design_.top,  "--assert",    "--no-timing", "-O3",
                "--x-assign",   "unique",     "--x-initial", "unique",      "--timescale",
                "1ns/1ns",      "-Wno-fatal", "-Wno-lint",   "-Wno-style"};
    if (with_tracing_) flags.insert(flags.end(), {"--trace", "--trace-structs"});
    for (const auto& [name, value] : design_.parameters) flags.push_back(fmt::format("-G{}={}", name, value));
    return flags;
  }

  static Names compiler_flags() {
    return {"c++",
            "-std=c++17",
            "-w",
            "-fPIC",
            "-fvisibility=hidden",
            "-I.",
            "-include",
            "shim.hpp",
            "-DVL_PRINTF=tilesim_shim_printf",
            "-DVL_USER_FATAL",
            "-DVL_USER_FINISH"};
  }

  void compile(const Names& flags) const {
    run(compiler_flags() + Names{"-I" + include_folder_, "-I" + include_folder_ + "/vltstd"} + flags);
  }

  /// Verilator's own library is the same for every design.
  fs::path runtime() const {
    fs::path object = cache_ / (content_hash(tools_) + ".o");
    if (fs::exists(object)) return object;
    write_file(
        work_.path() / "runtime.cpp",
        "#include <verilated.cpp>\n#include <verilated_threads.cpp>\n#include <verilated_vcd_c.cpp>\n");
    compile({"-O1", "-c", "runtime.cpp"});
    fs::rename(work_.path() / "runtime.o", object);
    return object;
  }

  /// What runs only once is not worth optimising.
  void gather_sources() const {
    std::string quick;
    std::string slow = "#include \"shim.cpp\"\n";
    for (const auto& entry : fs::directory_iterator(work_.path() / "model")) {
      const std::string name = entry.path().filename();
      if (name.ends_with(".cpp")) {
        (name.ends_with("Slow.cpp") || name.starts_with("Vtop__Trace") ? slow : quick) +=
            fmt::format("#include \"{}\"\n", name);
      }
    }
    write_file(work_.path() / "quick.cpp", quick);
    write_file(work_.path() / "slow.cpp", slow);
    write_file(work_.path() / "ports.inc", port_list(read_file(work_.path() / "model" / "Vtop.h")));
  }

  /// A finished file is renamed into the cache, so that processes may build side by side.
  void build(const fs::path& library) {
    print_message("note", fmt::format("Verilating '{}'{}, which is done once", design_.top,
                                      with_tracing_ ? " for a waveform" : ""));
    run(Names{"verilator"} + verilator_flags() + sources_);
    include_folder_ =
        std::string(split(run({"verilator", "--getenv", "VERILATOR_ROOT"}), '\n').front()) + "/include";
    export_shim(work_.path());
    gather_sources();
    const std::string tracing = with_tracing_ ? "-DVM_TRACE=1" : "-DVM_TRACE=0";
    compile({"-Imodel", tracing, with_tracing_ ? "-O0" : "-O1", "-c", "quick.cpp"});
    compile({"-Imodel", tracing, "-O0", "-shared", "-pthread", "-o", "model.so", "quick.o", "slow.cpp",
             runtime()});
    fs::rename(work_.path() / "model.so", library);
  }

  const RtlDesign& design_;
  bool with_tracing_;
  fs::path cache_;
  TemporaryFolder work_;
  Names sources_;
  std::string tools_;
  std::string include_folder_;
};

}  // namespace

ShimFactory verilate(const RtlDesign& design, bool with_tracing) {
  return Builder(design, with_tracing).load();
}

}  // namespace tilesim
