# One library a vendor library, so that a program loads only those it calls. Each folder adds its sources to a part.
sources = {'runtime': []}
foreach folder : ['core', 'device', 'engine', 'memory', 'runtime', 'blas', 'fft', 'random', 'graph']
  subdir(folder)
endforeach

system = [threads, dependency('dl')]  # NVTX loads the profiler, if there is one.
gpuok_private = include_directories('.')
gpuok_libraries = {}
foreach part, files : sources
  if files.length() > 0
    gpuok_libraries += {
      part: library(
        part == 'runtime' ? 'gpuok' : 'gpuok-' + part,
        files,
        include_directories: gpuok_private,
        cpp_args: ['-fno-exceptions', '-Wconversion', '-Wno-sign-conversion', '-Wshadow', '-fno-semantic-interposition', '-fno-plt'],
        cpp_pch: part in ['runtime', 'blas'] ? 'pch' / part + '.hpp' : [],  # The others have too few files.
        dependencies: [gpuok_headers, system, vendor[part]],
        link_with: part == 'runtime' ? [] : gpuok_libraries['runtime'],
        version: meson.project_version(),
        override_options: ['cpp_std=c++23', 'b_ndebug=true'],  # An assertion would abort.
        install: true,
      ),
    }
  endif
endforeach

linked = []
vendors = []
gpuok_objects = []
foreach part, library : gpuok_libraries
  linked = [library] + linked  # A part comes before the runtime, which it calls.
  vendors += vendor[part]
  gpuok_objects += library.extract_all_objects(recursive: false)
endforeach
gpuok_dep = declare_dependency(link_with: linked, dependencies: [gpuok_headers, system, vendors])
meson.override_dependency('gpuok', gpuok_dep)
