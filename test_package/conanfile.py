"""Builds and runs a program for the core, and one for each option that is on."""

from conan import ConanFile
from conan.tools.build import can_run
from conan.tools.cmake import CMake, cmake_layout


class TestPackage(ConanFile):
    settings = ("os", "arch", "compiler", "build_type")
    generators = ("CMakeDeps", "CMakeToolchain")

    def requirements(self) -> None:
        self.requires(self.tested_reference_str)

    def layout(self) -> None:
        cmake_layout(self)

    def build(self) -> None:
        options = self.dependencies["mixwell"].options
        cmake = CMake(self)
        cmake.configure({"COMPONENTS": ";".join(part for part in ("io", "mpi") if options.get_safe(part))})
        cmake.build()

    def test(self) -> None:
        if can_run(self):
            CMake(self).ctest(["--output-on-failure", "--no-tests=error"])
