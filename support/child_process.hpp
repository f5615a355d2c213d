#pragma once

#include <functional>
#include <string>

namespace tilesim {

/// Runs `work` in a forked child process, and returns its text. An Error that it throws is rethrown here. The
/// calling process must have only one thread.
std::string in_child_process(const std::function<std::string()>& work);

/// Has this process killed when its parent dies, so that no work is left running.
void end_with_parent();

}  // namespace tilesim
