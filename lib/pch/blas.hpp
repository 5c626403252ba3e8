// Precompiled: nearly every source file includes it.
#include "blas/routine.hpp"
