#include <cblas.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "handle.hpp"

namespace gpuok::sim::blas {
namespace {

/// The vectors of a call, as cuBLAS was given them.
struct Vectors {
  const char* name;
  cublasHandle_t handle;
  cudaDataType type;
  Size n;
  const void* x;
  Size incx;
  const void* y = x;
  Size incy = incx;

  [[nodiscard]] Matrix first() const { return Matrix::vector(type, x, n, incx); }
  [[nodiscard]] Matrix second() const { return Matrix::vector(type, y, n, incy); }
  [[nodiscard]] cudaDataType factors() const { return is_half(type) ? CUDA_R_32F : type; }
};

double magnitude(Z value) { return std::abs(value.real()) + std::abs(value.imag()); }

cublasStatus_t axpy(const Vectors& v, const void* alpha) {
  return routine(v.name, v.handle, [&](const Handle& blas) -> Work {
    return [x = v.first(), y = v.second(), a = blas.factor(v.factors(), alpha)] { y.update(a() * x.load(), 1); };
  });
}

cublasStatus_t scal(const Vectors& v, const void* alpha) {
  return routine(v.name, v.handle, [&](const Handle& blas) -> Work {
    return [x = v.first(), a = blas.factor(v.factors(), alpha)] { x.store(a() * x.load()); };
  });
}

cublasStatus_t copy(const Vectors& v, bool back) {
  return routine(v.name, v.handle, [&](const Handle&) -> Work {
    return [=, x = v.first(), y = v.second()] {
      const Dense old = x.load();
      if (back) x.store(y.load());
      y.store(old);
    };
  });
}

/// (x, y) = (h[0] x + h[2] y, h[1] x + h[3] y).
void turn(const Matrix& x, const Matrix& y, const std::array<Z, 4>& h) {
  const Dense u = x.load();
  const Dense v = y.load();
  x.store(h[0] * u + h[2] * v);
  y.store(h[1] * u + h[3] * v);
}

cublasStatus_t rot(const Vectors& v, const void* cosine, const void* sine) {
  return routine(v.name, v.handle, [&](const Handle& blas) -> Work {
    return [x = v.first(), y = v.second(), c = blas.factor(real_type(v.type), cosine), s = blas.factor(v.type, sine)] {
      turn(x, y, {c(), -std::conj(s()), s(), c()});
    };
  });
}

cublasStatus_t rotm(const Vectors& v, const void* parameters) {
  return routine(v.name, v.handle, [&](const Handle& blas) -> Work {
    std::vector<Factor> p;
    p.reserve(5);
    for (int i = 0; i < 5; ++i)
      p.push_back(blas.factor(v.type, static_cast<const char*>(parameters) + i * size_of(v.type)));
    return [p, x = v.first(), y = v.second()] {
      const double flag = p[0]().real();
      if (flag == -1) turn(x, y, {p[1](), p[2](), p[3](), p[4]()});
      if (flag == 0) turn(x, y, {1, p[2](), p[3](), 1});
      if (flag == 1) turn(x, y, {p[1](), -1, 1, p[4]()});
    };
  });
}

/// Makes a rotation: at once in host pointer mode, and otherwise as work. `make` gets what declares each access.
template <class Make>
cublasStatus_t make_rotation(const char* name, cublasHandle_t handle, const Make& make) {
  return routine(name, handle, [&](const Handle& blas) -> Work {
    if (blas.pointers == CUBLAS_POINTER_MODE_HOST) return make(false), Work();
    return [make] { make(true); };
  });
}

cublasStatus_t rotg(const char* name, cublasHandle_t handle, cudaDataType type, void* a, void* b, void* c, void* s) {
  return make_rotation(name, handle, [=](bool on_device) {
    for (void* cell : {a, b, c, s}) {
      if (on_device) writes(static_cast<std::byte*>(cell), size_of(cell == c ? real_type(type) : type));
    }
    Z first = decode(type, a), second = decode(type, b), sine;
    double cosine = 0;
    const auto real = [](Z& value) { return reinterpret_cast<double*>(&value); };
    real_type(type) == type ? cblas_drotg(real(first), real(second), &cosine, real(sine))
                            : cblas_zrotg(&first, &second, &cosine, &sine);
    encode(type, a, first), encode(type, b, second), encode(real_type(type), c, cosine), encode(type, s, sine);
  });
}

template <class T>
cublasStatus_t rotmg(const char* name, cublasHandle_t handle, T* d1, T* d2, T* x1, const T* y1, T* parameters) {
  return make_rotation(name, handle, [=](bool on_device) {
    if (on_device) writes(d1, 1), writes(d2, 1), writes(x1, 1), reads(y1, 1), writes(parameters, 5);
    if constexpr (std::is_same_v<T, float>) {
      cblas_srotmg(d1, d2, x1, *y1, parameters);
    } else {
      cblas_drotmg(d1, d2, x1, *y1, parameters);
    }
  });
}

cublasStatus_t dot(const Vectors& v, bool conjugate, void* result) {
  return reduction(v.name, v.handle, result, size_of(v.type), [&] {
    return [=, x = v.first(), y = v.second()](void* to) {
      encode(x.type, to, (y.load() * x.load(conjugate ? CUBLAS_OP_C : CUBLAS_OP_T))(0, 0));
    };
  });
}

cublasStatus_t norm(const Vectors& v, bool euclidean, void* result) {
  const cudaDataType type = is_half(v.type) && !euclidean ? CUDA_R_32F : real_type(v.type);
  return reduction(v.name, v.handle, result, size_of(type), [&] {
    return [=, x = v.first()](void* to) {
      const std::vector<Z> values = x.load().values;
      const int n = static_cast<int>(values.size());
      encode(type, to, euclidean ? cblas_dznrm2(n, values.data(), 1) : cblas_dzasum(n, values.data(), 1));
    };
  });
}

cublasStatus_t find_index(const Vectors& v, bool greatest, int64_t* result) {
  return reduction(v.name, v.handle, result, sizeof *result, [&] {
    return [=, x = v.first()](void* to) {
      const std::vector<Z> values = x.load().values;
      const auto found =
          std::ranges::min_element(values, {}, [=](Z z) { return greatest ? -magnitude(z) : magnitude(z); });
      const int64_t index = values.empty() ? 0 : found - values.begin() + 1;
      std::memcpy(to, &index, sizeof index);
    };
  });
}

/// The Ex forms are faked for half and bfloat16 only, with the types that are documented for them.
cublasStatus_t unsupported(const char* name) {
  return call(name, Kind::work, [] { require(false, CUBLAS_STATUS_NOT_SUPPORTED); });
}

}  // namespace
}  // namespace gpuok::sim::blas

using namespace gpuok::sim::blas;

#define X(type) {__func__, handle, type, n, x, incx}
#define XY(type) {__func__, handle, type, n, x, incx, y, incy}

#define VECTOR_FAKES(P, T, type, R)                                                                                \
  cublasStatus_t cublas##P##axpy_v2_64(cublasHandle_t handle, int64_t n, const T* alpha, const T* x, int64_t incx, \
                                       T* y, int64_t incy) {                                                       \
    return axpy(XY(type), alpha);                                                                                  \
  }                                                                                                                \
  cublasStatus_t cublas##P##axpy_v2(cublasHandle_t handle, int n, const T* alpha, const T* x, int incx, T* y,      \
                                    int incy) {                                                                    \
    return axpy(XY(type), alpha);                                                                                  \
  }                                                                                                                \
  cublasStatus_t cublas##P##scal_v2_64(cublasHandle_t handle, int64_t n, const T* alpha, T* x, int64_t incx) {     \
    return scal(X(type), alpha);                                                                                   \
  }                                                                                                                \
  cublasStatus_t cublas##P##copy_v2_64(cublasHandle_t handle, int64_t n, const T* x, int64_t incx, T* y,           \
                                       int64_t incy) {                                                             \
    return copy(XY(type), false);                                                                                  \
  }                                                                                                                \
  cublasStatus_t cublas##P##swap_v2_64(cublasHandle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy) { \
    return copy(XY(type), true);                                                                                   \
  }                                                                                                                \
  cublasStatus_t cublas##P##rot_v2_64(cublasHandle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy,    \
                                      const R* c, const T* s) {                                                    \
    return rot(XY(type), c, s);                                                                                    \
  }                                                                                                                \
  cublasStatus_t cublas##P##rotg_v2(cublasHandle_t handle, T* a, T* b, R* c, T* s) {                               \
    return rotg(__func__, handle, type, a, b, c, s);                                                               \
  }
FOR_ALL(VECTOR_FAKES)

#define DOT_FAKE(name, T, type, conjugate)                                                                  \
  cublasStatus_t name(cublasHandle_t handle, int64_t n, const T* x, int64_t incx, const T* y, int64_t incy, \
                      T* result) {                                                                          \
    return dot(XY(type), conjugate, result);                                                                \
  }

#define REAL_FAKES(P, T, type, R)                                                                                \
  DOT_FAKE(cublas##P##dot_v2_64, T, type, false)                                                                 \
  cublasStatus_t cublas##P##rotm_v2_64(cublasHandle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy, \
                                       const T* param) {                                                         \
    return rotm(XY(type), param);                                                                                \
  }                                                                                                              \
  cublasStatus_t cublas##P##rotmg_v2(cublasHandle_t handle, T* d1, T* d2, T* x1, const T* y1, T* param) {        \
    return rotmg(__func__, handle, d1, d2, x1, y1, param);                                                       \
  }
FOR_REAL(REAL_FAKES)

#define COMPLEX_FAKES(P, T, type, R)              \
  DOT_FAKE(cublas##P##dotu_v2_64, T, type, false) \
  DOT_FAKE(cublas##P##dotc_v2_64, T, type, true)
FOR_COMPLEX(COMPLEX_FAKES)

#define MAGNITUDE_FAKES(P, I, T, type, R)                                                                             \
  cublasStatus_t cublas##P##nrm2_v2_64(cublasHandle_t handle, int64_t n, const T* x, int64_t incx, R* result) {       \
    return norm(X(type), true, result);                                                                               \
  }                                                                                                                   \
  cublasStatus_t cublas##P##asum_v2_64(cublasHandle_t handle, int64_t n, const T* x, int64_t incx, R* result) {       \
    return norm(X(type), false, result);                                                                              \
  }                                                                                                                   \
  cublasStatus_t cublas##I##amax_v2_64(cublasHandle_t handle, int64_t n, const T* x, int64_t incx, int64_t* result) { \
    return find_index(X(type), true, result);                                                                         \
  }                                                                                                                   \
  cublasStatus_t cublas##I##amin_v2_64(cublasHandle_t handle, int64_t n, const T* x, int64_t incx, int64_t* result) { \
    return find_index(X(type), false, result);                                                                        \
  }
MAGNITUDE_FAKES(S, Is, float, CUDA_R_32F, float)
MAGNITUDE_FAKES(D, Id, double, CUDA_R_64F, double)
MAGNITUDE_FAKES(Sc, Ic, cuComplex, CUDA_C_32F, float)
MAGNITUDE_FAKES(Dz, Iz, cuDoubleComplex, CUDA_C_64F, double)

cublasStatus_t cublasAxpyEx_64(cublasHandle_t handle, int64_t n, const void* alpha, cudaDataType alphaType,
                               const void* x, cudaDataType xType, int64_t incx, void* y, cudaDataType yType,
                               int64_t incy, cudaDataType executiontype) {
  const bool known = is_half(xType) && yType == xType && alphaType == CUDA_R_32F && executiontype == CUDA_R_32F;
  return known ? axpy(XY(xType), alpha) : unsupported(__func__);
}

cublasStatus_t cublasScalEx_64(cublasHandle_t handle, int64_t n, const void* alpha, cudaDataType alphaType, void* x,
                               cudaDataType xType, int64_t incx, cudaDataType executionType) {
  const bool known = is_half(xType) && alphaType == CUDA_R_32F && executionType == CUDA_R_32F;
  return known ? scal(X(xType), alpha) : unsupported(__func__);
}

cublasStatus_t cublasCopyEx_64(cublasHandle_t handle, int64_t n, const void* x, cudaDataType xType, int64_t incx,
                               void* y, cudaDataType yType, int64_t incy) {
  return is_half(xType) && yType == xType ? copy(XY(xType), false) : unsupported(__func__);
}

cublasStatus_t cublasSwapEx_64(cublasHandle_t handle, int64_t n, void* x, cudaDataType xType, int64_t incx, void* y,
                               cudaDataType yType, int64_t incy) {
  return is_half(xType) && yType == xType ? copy(XY(xType), true) : unsupported(__func__);
}

cublasStatus_t cublasRotEx_64(cublasHandle_t handle, int64_t n, void* x, cudaDataType xType, int64_t incx, void* y,
                              cudaDataType yType, int64_t incy, const void* c, const void* s, cudaDataType csType,
                              cudaDataType executiontype) {
  const bool known = is_half(xType) && yType == xType && csType == xType && executiontype == CUDA_R_32F;
  return known ? rot(XY(xType), c, s) : unsupported(__func__);
}

cublasStatus_t cublasDotEx_64(cublasHandle_t handle, int64_t n, const void* x, cudaDataType xType, int64_t incx,
                              const void* y, cudaDataType yType, int64_t incy, void* result, cudaDataType resultType,
                              cudaDataType executionType) {
  const bool known = is_half(xType) && yType == xType && resultType == xType && executionType == CUDA_R_32F;
  return known ? dot(XY(xType), false, result) : unsupported(__func__);
}

cublasStatus_t cublasNrm2Ex_64(cublasHandle_t handle, int64_t n, const void* x, cudaDataType xType, int64_t incx,
                               void* result, cudaDataType resultType, cudaDataType executionType) {
  const bool known = is_half(xType) && resultType == xType && executionType == CUDA_R_32F;
  return known ? norm(X(xType), true, result) : unsupported(__func__);
}

cublasStatus_t cublasAsumEx_64(cublasHandle_t handle, int64_t n, const void* x, cudaDataType xType, int64_t incx,
                               void* result, cudaDataType resultType, cudaDataType executiontype) {
  const bool known = is_half(xType) && resultType == CUDA_R_32F && executiontype == CUDA_R_32F;
  return known ? norm(X(xType), false, result) : unsupported(__func__);
}

cublasStatus_t cublasIamaxEx_64(cublasHandle_t handle, int64_t n, const void* x, cudaDataType xType, int64_t incx,
                                int64_t* result) {
  return is_half(xType) ? find_index(X(xType), true, result) : unsupported(__func__);
}

cublasStatus_t cublasIaminEx_64(cublasHandle_t handle, int64_t n, const void* x, cudaDataType xType, int64_t incx,
                                int64_t* result) {
  return is_half(xType) ? find_index(X(xType), false, result) : unsupported(__func__);
}
