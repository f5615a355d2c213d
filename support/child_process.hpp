#pragma once

#include <functional>
#include <string>

namespace tilesim {

/// Runs `work` in a copy of this process, and returns its text. An Error that it throws is thrown here again.
/// This process must have one thread.
std::string in_child_process(const std::function<std::string()>& work);

/// So that a kill of the parent leaves no work running.
void end_with_parent();

}  // namespace tilesim
