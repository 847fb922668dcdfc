"""Stands in for a recipe of ConanCenter, under whichever --name it is given, with this machine's files."""

import shlex
import shutil
import subprocess
from pathlib import Path

from conan import ConanFile

# The folder of headers, and the names of the module for pkg-config and of the package and target for CMake.
LIBRARIES = {
    "eigen": ("Eigen", "eigen3", "Eigen3", "Eigen3::Eigen"),
    "xsimd": ("xsimd", "xsimd", "xsimd", "xsimd"),
    "nlohmann_json": ("nlohmann", "nlohmann_json", "nlohmann_json", "nlohmann_json::nlohmann_json"),
    "openmpi": ("", "ompi-cxx", "MPI", "MPI::MPI_C"),
}


class StandIn(ConanFile):
    def configure(self) -> None:
        self.package_type = "shared-library" if self.name == "openmpi" else "header-library"

    def ask(self, kind: str) -> list[str]:
        """Asks pkg-config for folders of headers ("I") or of libraries ("L"), the system's own included."""
        query = {"I": "--cflags-only-I", "L": "--libs-only-L"}[kind]
        command = ["pkg-config", query, "--keep-system-cflags", "--keep-system-libs", LIBRARIES[self.name][1]]
        return [flag[2:] for flag in shlex.split(subprocess.check_output(command, text=True))]

    def package(self) -> None:
        if headers := LIBRARIES[self.name][0]:
            shutil.copytree(Path(self.ask("I")[0], headers), Path(self.package_folder, "include", headers))

    def package_info(self) -> None:
        headers, module, package, target = LIBRARIES[self.name]
        self.cpp_info.set_property("pkg_config_name", module)
        self.cpp_info.set_property("cmake_file_name", package)
        self.cpp_info.set_property("cmake_target_name", target)
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        if not headers:
            self.cpp_info.includedirs = self.ask("I")
            self.cpp_info.system_libs = ["mpi"]
            self.cpp_info.exelinkflags = [f"-L{folder}" for folder in self.ask("L")]
            self.cpp_info.defines = ["OMPI_SKIP_MPICXX"]  # ConanCenter's is built without the C++ bindings
