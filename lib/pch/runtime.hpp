// Precompiled: parsing these is most of the time that a source file takes. It leaves out all that brings in <format>,
// as <chrono> and <memory> do, since GCC would instantiate that anew for each file.
#include <algorithm>
#include <functional>

#include "core/text.hpp"
#include "engine/door.hpp"
#include "gpuok/runtime/stream.hpp"
