#include "support/child_process.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "support/error.hpp"

namespace tilesim {
namespace {

[[noreturn]] void serve(int pipe, const std::function<std::string()>& work) {
  ExitStatus status = ExitStatus::done;
  std::string text;
  try {
    text = work();
  } catch (...) {
    const Error error = current_error();
    status = error.status();
    text = error.what();
  }
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(static_cast<int>(ExitStatus::internal_error));
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
  // _exit() skips destructors and buffered output, which belong to the parent.
  _exit(static_cast<int>(status));
}

std::string read_to_end(int pipe) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (;;) {
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return text;
    text.append(buffer.data(), std::max<ssize_t>(count, 0));
  }
}

}  // namespace

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

std::string in_child_process(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw InputError("cannot start a process: " + std::generic_category().message(errno));
  if (child == 0) {
    end_with_parent();
    close(ends[0]);
    serve(ends[1], work);
  }
  close(ends[1]);
  std::string text = read_to_end(ends[0]);
  close(ends[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) {
    if (WTERMSIG(status) == SIGALRM) throw InputError("the run took longer than its time limit");
    if (WTERMSIG(status) == SIGKILL) {
      throw InputError("the run was killed, perhaps because this computer's memory is too small");
    }
    throw Error(ExitStatus::internal_error, fmt::format("the run ended with signal {}", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) != 0) throw Error(static_cast<ExitStatus>(WEXITSTATUS(status)), text);
  return text;
}

}  // namespace tilesim
