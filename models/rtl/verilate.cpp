#include "models/rtl/verilate.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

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
    std::vector<fs::path> files = design.sources;
    // A configuration file applies only to the sources that come after it.
    std::stable_partition(files.begin(), files.end(),
                          [](const fs::path& file) { return has_extension(file, ".vlt"); });
    for (const fs::path& file : files) {
      if (has_extension(file, ".f")) sources_.emplace_back("-F");
      sources_.push_back(plain_path(file));
    }
    for (const fs::path& folder : design.include_folders) sources_.push_back("-I" + plain_path(folder));
    for (const auto& [name, value] : design.defines) sources_.push_back(fmt::format("-D{}={}", name, value));
    tools_ =
        run({"verilator", "--version"}) + run({"c++", "--version"}) + joined(compiler_flags()) + shim_text();
  }

  ShimFactory load() {
    text_ = tools_ + joined(verilator_flags() + design_.verilator_flags) + run_verilator({"-E", "-P"});
    const std::string name = library_name();
    const std::optional<fs::path> cached = cache_.find(name);
    void* handle = cached ? open_library(*cached) : nullptr;
    if (handle == nullptr) handle = open_library(build());
    if (handle == nullptr) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread.
      throw InputError(fmt::format("cannot load the Verilated '{}': {}", design_.top, dlerror()));
    }
    return reinterpret_cast<ShimFactory>(dlsym(handle, "tilesim_make_shim"));
  }

 private:
  std::string run(const Names& words) const { return run(words, work_); }

  std::string run(const Names& words, const fs::path& folder) const {
    constexpr size_t most_lines = 12;
    const ProgramOutput output = run_program(words, folder);
    if (output.succeeded) return output.text;
    const std::vector<std::string_view> lines = split(output.text, '\n');
    print_lines(
        words.front(),
        joined({lines.begin(), lines.begin() + std::clamp<size_t>(lines.size() - 1, 1, most_lines)}, "\n"));
    throw InputError(fmt::format("{} cannot build '{}'", words.front(), design_.top));
  }

  /// The user's flags may name files, so with them Verilator runs in the design's folder.
  const fs::path& verilator_folder() const {
    return design_.verilator_flags.empty() ? work_ : design_.folder;
  }
  /// Returns the path by which Verilator finds a file of the work folder.
  std::string in_work(const std::string& name) const {
    return design_.verilator_flags.empty() ? name : (work_ / name).string();
  }

  std::string run_verilator(const Names& flags) const {
    return run(Names{"verilator"} + flags + design_.verilator_flags + sources_, verilator_folder());
  }

  /// Verilator expands "$NAME" in a path and has no escape for it, so such a path is replaced by a symlink.
  std::string plain_path(const fs::path& path) const {
    if (path.string().find('$') == std::string::npos) return path;
    std::string link = fmt::format("{}-{}", sources_.size(), replaced(path.filename(), "$", "_"));
    fs::create_symlink(path, work_ / link);
    return in_work(link);
  }

  Names design_flags() const {
    Names flags{"--prefix",    "Vtop",    "--top-module", design_.top, "--assert",  "--no-timing",
                "--timescale", "1ns/1ns", "-Wno-fatal",   "-Wno-lint", "-Wno-style"};
    for (const auto& [name, value] : design_.parameters) flags.push_back(fmt::format("-G{}={}", name, value));
    // A number is the only value that Verilator's command line can give to a parameter of an enum's type.
    if (!design_.parameters.empty()) flags.emplace_back("-Wno-ENUMVALUE");
    return flags;
  }

  /// Verilator's data-flow optimiser miscompiles some designs, in version 5.006 among others. -O3 turns it
  /// on, so -fno-dfg must come after -O3.
  Names verilator_flags() const {
    return design_flags() +
           Names{"--cc", "-O3", "-fno-dfg", "--x-assign", "unique", "--x-initial", "unique"} +
           (with_tracing_ ? Names{"--trace", "--trace-structs"} : Names());
  }

  std::string syntax_tree() const {
    run_verilator(Names{"--json-only", "--Mdir", in_work("tree")} + design_flags());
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

  /// Verilator may read files that the preprocessed text lacks: lists, and modules that it finds by their
  /// names. The cache remembers which those were, under this name.
  std::string file_list_name() const {
    Names paths{design_.folder};
    for (const auto* list : {&design_.sources, &design_.include_folders}) {
      paths.insert(paths.end(), list->begin(), list->end());
    }
    return content_hash(text_ + joined(paths)) + ".files";
  }

  /// Verilator's own files count too, since the text has its version.
  bool is_in_text(const fs::path& file) const {
    const std::string name = file.filename();
    const auto is_it = [&](const fs::path& source) { return fs::weakly_canonical(source) == file; };
    return name.starts_with("verilator_bin") || name.starts_with("verilated_std") ||
           (!has_extension(file, ".f") && std::ranges::any_of(design_.sources, is_it));
  }

  void generate_model() {
    if (std::exchange(has_model_, true)) return;
    run_verilator(verilator_flags() + Names{"--Mdir", in_work("model")});
    if (design_.include_folders.empty()) return;
    std::string list;
    const std::string record = read_file(work_ / "model" / "Vtop__verFiles.dat");
    for (const std::string_view line : split(record, '\n')) {
      if (!line.starts_with("S ")) continue;
      const fs::path file = fs::weakly_canonical(verilator_folder() / split(line, '"').end()[-2]);
      if (!is_in_text(file)) list += file.string() + '\n';
    }
    write_file(work_ / "files", list);
    cache_.add(file_list_name(), "files");
  }

  /// A user's design is named by the contents of all that Verilator read for it.
  std::string library_name() {
    if (design_.include_folders.empty()) return content_hash(text_) + ".so";
    if (!cache_.find(file_list_name())) generate_model();
    const std::string list = read_file(cache_.find(file_list_name()).value_or(work_ / "files"));
    Names hashes;
    for (const std::string_view file : split(list, '\n')) {
      if (std::error_code error; fs::is_regular_file(file, error)) {
        hashes.push_back(content_hash(read_file(file)));
      }
    }
    std::ranges::sort(hashes);
    return content_hash(text_ + joined(hashes)) + ".so";
  }

  fs::path build() {
    print_message("note", fmt::format("Verilating '{}'{}, which is done once", design_.top,
                                      with_tracing_ ? " for a waveform" : ""));
    generate_model();
    include_folder_ =
        std::string(split(run({"verilator", "--getenv", "VERILATOR_ROOT"}), '\n').front()) + "/include";
    export_shim(work_);
    gather_sources();
    const std::string tracing = with_tracing_ ? "-DVM_TRACE=1" : "-DVM_TRACE=0";
    compile({"-Imodel", tracing, with_tracing_ ? "-O0" : "-O1", "-c", "quick.cpp"});
    compile({"-Imodel", tracing, "-O0", "-shared", "-pthread", "-o", "model.so", "quick.o", "slow.cpp",
             runtime()});
    return cache_.add(library_name(), "model.so");
  }

  const RtlDesign& design_;
  bool with_tracing_;
  RtlCache cache_;
  fs::path work_ = cache_.work_folder();
  Names sources_;
  std::string tools_;
  std::string text_;  ///< It has the tools' versions, the flags and the preprocessed sources.
  bool has_model_ = false;
  std::string include_folder_;
};

}  // namespace

ShimFactory verilate(const RtlDesign& design, bool with_tracing) {
  return Builder(design, with_tracing).load();
}

}  // namespace tilesim
