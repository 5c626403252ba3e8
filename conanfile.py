import os
import platform
import re
from pathlib import Path

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.files import collect_libs, copy, load, rmdir
from conan.tools.gnu import PkgConfigDeps
from conan.tools.layout import basic_layout
from conan.tools.meson import Meson, MesonToolchain
from conan.tools.scm import Version

required_conan_version = ">=2.0.9"


class GpuokConan(ConanFile):
    name = "gpuok"
    description = "A safe C++ library over the CUDA runtime, cuBLAS, cuFFT and cuRAND"
    license = "MIT"
    topics = ("cuda", "gpu", "cublas", "cufft", "curand", "expected")
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options = {"shared": [True, False], "fPIC": [True, False]}
    default_options = {"shared": False, "fPIC": True}
    implements = ["auto_shared_fpic"]
    exports_sources = "LICENSE", "meson.build", "meson_options.txt", "include/*", "lib/*", "tests/sim/meson.build"

    @property
    def _toolkit(self):
        """The machine's CUDA toolkit, where Meson looks for it."""
        names = (os.environ.get(name) for name in ("CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"))
        root = Path(next(filter(None, names), "/usr/local/cuda"))
        target = root / "targets" / f"{platform.machine()}-linux"
        return target if target.exists() else root / "targets" / "sbsa-linux"

    @property
    def _cuda_version(self):
        header = self._toolkit / "include" / "cuda_runtime_api.h"
        number = int(re.search(r"#define CUDART_VERSION +(\d+)", header.read_text())[1]) if header.exists() else 0
        return Version(f"{number // 1000}.{number % 1000 // 10}")

    def set_version(self):
        self.version = re.search(r"\bversion: '(.+?)'", load(self, Path(self.recipe_folder, "meson.build")))[1]

    def layout(self):
        basic_layout(self)

    def requirements(self):
        self.requires("tl-expected/[>=1.2.0 <2]", transitive_headers=True)

    def build_requirements(self):
        self.tool_requires("meson/[>=1.3.0 <2]")
        if not self.conf.get("tools.gnu:pkg_config", check_type=str):
            self.tool_requires("pkgconf/[>=2.2 <3]")

    def package_id(self):
        self.info.conf.define("user.gpuok:cuda", str(self._cuda_version))

    def validate(self):
        if self.settings.os != "Linux":
            raise ConanInvalidConfiguration("gpuok runs only on Linux.")
        check_min_cppstd(self, 20)
        if self._cuda_version < "12.9":
            raise ConanInvalidConfiguration(
                "gpuok needs the CUDA toolkit 12.9 or newer: install it and name its folder in CUDA_PATH."
            )

    def generate(self):
        PkgConfigDeps(self).generate()
        toolchain = MesonToolchain(self)
        toolchain.project_options.update(tests="disabled", simulator="disabled")
        toolchain.generate()

    def build(self):
        meson = Meson(self)
        meson.configure()
        meson.build()

    def package(self):
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))
        Meson(self).install()
        rmdir(self, os.path.join(self.package_folder, "lib", "pkgconfig"))

    def package_info(self):
        info = self.cpp_info
        info.libs = sorted(collect_libs(self), reverse=True)  # Each part before the runtime, which it calls.
        info.system_libs = ["nvrtc"] if "gpuok-nvrtc" in info.libs else []
        info.system_libs += ["cublas", "cublasLt", "cufft", "curand", "cudart", "pthread", "dl"]
        info.includedirs.append(str(self._toolkit / "include"))
        info.libdirs.append(str(self._toolkit / "lib"))
        # -Werror=unused-result, spelled so that Meson hands it to nvcc's host compiler and not to nvcc.
        info.cxxflags = ["--warn-error=unused-result"]
        # A program then loads only the vendor libraries that it calls.
        info.exelinkflags = info.sharedlinkflags = ["-Wl,--as-needed"]
