// Precompiled for the test cases.
#include <doctest/doctest.h>

#include <gpuok/gpuok.hpp>

#include "standard.hpp"
