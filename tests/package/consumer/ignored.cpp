// Must not compile with the flags that the package exports.
#include <gpuok/gpuok.hpp>

int main() {
  gpuok::trim();  // NOLINT
}
