// Random numbers.
#include <complex>
#include <cstdint>
#include <gpuok/gpuok.hpp>
#include <utility>

using namespace gpuok;

Result<> normal_integers(const Rng& rng) {
#ifdef WRONG_normal_integers  // gives floats or doubles
  GPUOK_LET(values, rng.normal<int>(8));
#else
  GPUOK_LET(values, rng.normal<float>(8));
#endif
  return {};
}

Result<> wide_bits_from_a_narrow_generator(const Sobol32& sobol, DeviceSpan<std::uint64_t> out) {
#ifdef WRONG_wide_bits_from_a_narrow_generator  // of 64 bits from Sobol64
  GPUOK_TRY(sobol.bits(out));
#else
  GPUOK_TRY(sobol.bits(out.as<std::uint32_t>()));
#endif
  return {};
}

Result<> poisson_floats(const Rng& rng, DeviceSpan<float> out) {
#ifdef WRONG_poisson_floats  // Poisson counts are
  GPUOK_TRY(rng.poisson(out, 3));
#else
  GPUOK_TRY(rng.poisson(out.as<std::uint32_t>(), 3));
#endif
  return {};
}

Result<> seeded_sobol(const Sobol32& sobol) {
#ifdef WRONG_seeded_sobol  // no member named .*reseed
  GPUOK_TRY(sobol.reseed(1));
#else
  GPUOK_TRY(sobol.seek(1));
#endif
  return {};
}

Result<> complex_sobol(const Sobol64& sobol) {
#ifdef WRONG_complex_sobol  // not independent
  GPUOK_LET(values, sobol.uniform<std::complex<double>>(8));
#else
  GPUOK_LET(values, sobol.uniform<double>(8));
#endif
  return {};
}

Result<> random_into_const(const Rng& rng, DeviceBuffer<float>& out) {
#ifdef WRONG_random_into_const  // output of a generator is const
  GPUOK_TRY(rng.uniform(std::as_const(out)));
#else
  GPUOK_TRY(rng.uniform(out));
#endif
  return {};
}
