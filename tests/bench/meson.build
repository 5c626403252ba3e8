bench_sources = files(
  'allocation.cpp',
  'bench.cpp',
  'blas_matrices.cpp',
  'blas_vectors.cpp',
  'chains.cpp',
  'copies.cpp',
  'fft.cpp',
  'fft_kernels.cu',
  'foreign.cpp',
  'gemm.cpp',
  'gemm_kernels.cu',
  'graphs.cpp',
  'growth.cpp',
  'kernels.cu',
  'layouts.cpp',
  'owners.cpp',
  'programs.cpp',
  'queries.cpp',
  'random.cpp',
  'runtime.cpp',
  'transfers.cpp',
  'upkeep.cpp',
  'variable.cu',
)

release = kernel_options + 'b_ndebug=true'

peers = []
if get_option('peers') != ''
  packages = get_option('peers') / 'lib/python3.14/site-packages'
  rmm_libraries = [packages / 'librmm/lib64', packages / 'rapids_logger/lib64']
  cccl = static_library(
    'peer-cccl',
    'peer_cccl.cu',
    cuda_args: [kernel_args, '-I' + packages / 'nvidia/cu13/include/cccl'],
    override_options: release + 'werror=false',
  )
  rmm = static_library(
    'peer-rmm',
    'peer_rmm.cpp',
    override_options: 'b_ndebug=true',
    cpp_args: [
      '-isystem' + packages / 'librmm/include',
      '-I' + packages / 'librmm/include/rapids',  # Ahead of the toolkit's own CCCL.
      '-isystem' + packages / 'rapids_logger/include',
    ],
    dependencies: [cuda_headers, cpp.find_library('rmm', dirs: rmm_libraries), cpp.find_library('rapids_logger', dirs: rmm_libraries)],
  )
  peers = declare_dependency(compile_args: '-DBENCH_PEERS', link_with: [cccl, rmm])
endif

bench = executable(
  'bench',
  bench_sources,
  cpp_pch: '../pch/standard.hpp',
  dependencies: [gpuok_dep, peers],
  cpp_args: vendor['nvrtc'].found() ? '-DBENCH_NVRTC' : [],
  cuda_args: kernel_args,
  override_options: release,
  link_language: 'cpp',
)

executable('soak', 'soak.cpp', '../programs/mixed_round.cpp', dependencies: gpuok_dep)
