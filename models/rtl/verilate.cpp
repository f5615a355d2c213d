#include "models/rtl/verilate.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "models/rtl/cache.hpp"
#include "models/rtl/port_list.hpp"
#include "models/rtl/sources.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"
#include "support/messages.hpp"
#include "support/subprocess.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void* open_library(const fs::path& library) { return dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL); }

/// The builder calls the compiler directly, because Verilator's makefiles break on a path with a space.
class Builder {
 public:
  Builder(const RtlDesign& design, bool with_tracing) : design_(design), with_tracing_(with_tracing) {
    if (design_.sources.empty()) {
      export_rtl(work_);
      for (const fs::path& file : rtl_files_in(work_)) sources_.push_back(file.filename());
    }
    for (const fs::path& file : design_.sources) sources_.push_back(plain_path(file));
    for (const fs::path& folder : design.include_folders) sources_.push_back("-I" + plain_path(folder));
    for (const auto& [name, value] : design.defines) sources_.push_back(fmt::format("-D{}={}", name, value));
    tools_ =
        run({"verilator", "--version"}) + run({"c++", "--version"}) + joined(compiler_flags()) + shim_text();
  }

  ShimFactory load() {
    const std::string text = run(Names{"verilator", "-E", "-P"} + sources_);
    const std::string name = content_hash(tools_ + joined(verilator_flags()) + text) + ".so";
    const std::optional<fs::path> cached = cache_.find(name);
    void* handle = cached ? open_library(*cached) : nullptr;
    if (handle == nullptr) handle = open_library(build(name));
    if (handle == nullptr) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread.
      throw InputError(fmt::format("cannot load the Verilated '{}': {}", design_.top, dlerror()));
    }
    return reinterpret_cast<ShimFactory>(dlsym(handle, "tilesim_make_shim"));
  }

 private:
  std::string run(const Names& words) const {
    constexpr size_t most_lines = 12;
    const ProgramOutput output = run_program(words, work_);
    if (output.succeeded) return output.text;
    const std::vector<std::string_view> lines = split(output.text, '\n');
    print_lines(
        words.front(),
        joined({lines.begin(), lines.begin() + std::clamp<size_t>(lines.size() - 1, 1, most_lines)}, "\n"));
    throw InputError(fmt::format("{} cannot build '{}'", words.front(), design_.top));
  }

  /// Verilator expands "$NAME" in a path and has no escape for it, so such a path is replaced by a symlink.
  std::string plain_path(const fs::path& path) const {
    if (path.string().find('$') == std::string::npos) return path;
    std::string link = fmt::format("{}-{}", sources_.size(), replaced(path.filename(), "$", "_"));
    fs::create_symlink(path, work_ / link);
    return link;
  }

  Names design_flags() const {
    Names flags{"--prefix",    "Vtop",    "--top-module", design_.top, "--assert",  "--no-timing",
                "--timescale", "1ns/1ns", "-Wno-fatal",   "-Wno-lint", "-Wno-style"};
    for (const auto& [name, value] : design_.parameters) flags.push_back(fmt::format("-G{}={}", name, value));
    return flags;
  }

  /// Verilator's data-flow optimiser miscompiles some designs, in version 5.006 among others. -O3 turns it
  /// on, so -fno-dfg must come after -O3.
  Names verilator_flags() const {
    return design_flags() + Names{"--cc",       "--Mdir", "model",       "-O3",   "-fno-dfg",
                                  "--x-assign", "unique", "--x-initial", "unique"} +
           (with_tracing_ ? Names{"--trace", "--trace-structs"} : Names());
  }

  std::string syntax_tree() const {
    run(Names{"verilator", "--json-only", "--Mdir", "tree"} + design_flags() + sources_);
    return read_file(work_ / "tree" / "Vtop.tree.json");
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

  /// Returns Verilator's compiled runtime library, which is the same for every design.
  fs::path runtime() const {
    const std::string name = content_hash(tools_) + ".o";
    if (const std::optional<fs::path> cached = cache_.find(name)) return *cached;
    write_file(
        work_ / "runtime.cpp",
        "#include <verilated.cpp>\n#include <verilated_threads.cpp>\n#include <verilated_vcd_c.cpp>\n");
    compile({"-O1", "-c", "runtime.cpp"});
    return cache_.add(name, "runtime.o");
  }

  /// Splits the generated code in two, because code that runs only once is not worth optimising.
  void gather_sources() const {
    std::string quick;
    std::string slow = "#include \"shim.cpp\"\n";
    for (const auto& entry : fs::directory_iterator(work_ / "model")) {
      const std::string name = entry.path().filename();
      if (name.ends_with(".cpp")) {
        (name.ends_with("Slow.cpp") || name.starts_with("Vtop__Trace") ? slow : quick) +=
            fmt::format("#include \"{}\"\n", name);
      }
    }
    write_file(work_ / "quick.cpp", quick);
    write_file(work_ / "slow.cpp", slow);
    write_file(work_ / "ports.inc",
               port_list(read_file(work_ / "model" / "Vtop.h"), [&] { return syntax_tree(); }));
  }

  fs::path build(const std::string& name) {
    print_message("note", fmt::format("Verilating '{}'{}, which is done once", design_.top,
                                      with_tracing_ ? " for a waveform" : ""));
    run(Names{"verilator"} + verilator_flags() + sources_);
    include_folder_ =
        std::string(split(run({"verilator", "--getenv", "VERILATOR_ROOT"}), '\n').front()) + "/include";
    export_shim(work_);
    gather_sources();
    const std::string tracing = with_tracing_ ? "-DVM_TRACE=1" : "-DVM_TRACE=0";
    compile({"-Imodel", tracing, with_tracing_ ? "-O0" : "-O1", "-c", "quick.cpp"});
    compile({"-Imodel", tracing, "-O0", "-shared", "-pthread", "-o", "model.so", "quick.o", "slow.cpp",
             runtime()});
    return cache_.add(name, "model.so");
  }

  const RtlDesign& design_;
  bool with_tracing_;
  RtlCache cache_;
  fs::path work_ = cache_.work_folder();
  Names sources_;
  std::string tools_;
  std::string include_folder_;
};

}  // namespace

ShimFactory verilate(const RtlDesign& design, bool with_tracing) {
  return Builder(design, with_tracing).load();
}

}  // namespace tilesim
