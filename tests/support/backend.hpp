// The part of the harness that differs between the simulator and a GPU.
#pragma once

#include <string>
#include <vector>

namespace test::backend {

/// Why no case can run here, or null.
const char* obstacle();

void begin_case();

/// Returns what the case did wrong that its own assertions could not see.
std::vector<std::string> end_case(bool check_leaks);

}  // namespace test::backend
