"""Stands in for Conan Center's tl-expected, around the installed header, so that the tests need no remote."""

import os

from conan import ConanFile
from conan.tools.files import copy


class TlExpected(ConanFile):
    name = "tl-expected"
    version = "1.3.1"
    package_type = "header-library"

    def package(self):
        installed = os.path.join(os.environ["CMAKE_PREFIX_PATH"], "include")
        copy(self, "tl/expected.hpp", installed, os.path.join(self.package_folder, "include"))

    def package_info(self):
        self.cpp_info.set_property("cmake_target_name", "tl::expected")
        self.cpp_info.bindirs = self.cpp_info.libdirs = []
