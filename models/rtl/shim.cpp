// The build embeds this file as text. It is compiled at run time, with each Verilated model.
#include "shim.hpp"

#include <verilated.h>
#include <verilated_vcd_c.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "Vtop.h"

namespace {

std::string printed;

std::unique_ptr<VerilatedContext> make_context() {
  auto context = std::make_unique<VerilatedContext>();
  context->threads(1);
  context->fatalOnError(false);
  context->traceEverOn(VM_TRACE);
  // Registers start with random bits, which exposes any that lacks a reset.
  context->randReset(2);
  context->randSeed(1);
  return context;
}

class Model : public tilesim::Shim {
 public:
  Model() : context_(make_context()), top_(context_.get(), "") {
#define PORT(name, is_input, bits) ports_.push_back({#name, is_input, bits, &top_.name, sizeof top_.name});
#include "ports.inc"
    ports_.push_back({});
  }

  // A design with public signals or DPI removes its scopes from the thread's context, which may be another
  // model's, and gone.
  ~Model() override { Verilated::threadContextp(context_.get()); }

  const tilesim::ShimPort* ports() override { return ports_.data(); }

  const char* evaluate() override {
    Verilated::threadContextp(context_.get());
    printed.clear();
    try {
      top_.eval();
    } catch (const std::runtime_error& error) {
      return (printed += error.what()).c_str();
    }
    if (trace_) trace_->dump(context_->time());
    context_->timeInc(1);
    if (context_->gotError() || context_->gotFinish() ||
        printed.find("$readmem file not found") != std::string::npos) {
      return printed.c_str();
    }
    if (!printed.empty()) std::fputs(printed.c_str(), stderr);
    return nullptr;
  }

  void trace([[maybe_unused]] const char* file) override {
#if VM_TRACE
    Verilated::threadContextp(context_.get());
    trace_ = std::make_unique<VerilatedVcdC>();
    top_.trace(trace_.get(), 99);
    trace_->open(file);
#endif
  }

 private:
  std::unique_ptr<VerilatedContext> context_;
  Vtop top_;
  std::unique_ptr<VerilatedVcdC> trace_;
  std::vector<tilesim::ShimPort> ports_;
};

}  // namespace

// These handlers replace Verilator's own, which would end the process.
void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + message);
}

void vl_finish(const char* file, int line, const char* /*scope*/) {
  printed += std::string(file) + ":" + std::to_string(line) + ": $finish";
  Verilated::threadContextp()->gotFinish(true);
}

double sc_time_stamp() { return 0; }

int tilesim_shim_printf(const char* format, ...) {
  std::array<char, 4096> text{};
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  printed += text.data();
  return length;
}

tilesim::Shim* tilesim_make_shim() { return new Model(); }
