// Precompiled for the test cases.
#include <doctest/doctest.h>

#include <tl/expected.hpp>

#include "standard.hpp"
