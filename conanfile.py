"""The Conan 2 recipe: `conan create . -s compiler.cppstd=23`."""

import re
from pathlib import Path
from typing import ClassVar

from conan import ConanFile
from conan.errors import ConanException, ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy
from conan.tools.layout import basic_layout
from conan.tools.scm import Version

required_conan_version = ">=2.0"

OLDEST_COMPILERS = {"gcc": "12", "clang": "16"}


class Mixwell(ConanFile):
    name = "mixwell"
    description = "Markov chain Monte Carlo with a chain in every SIMD lane"
    license = "MIT"
    topics = ("mcmc", "monte-carlo", "bayesian", "simd", "header-only")
    package_type = "header-library"
    settings = ("os", "arch", "compiler", "build_type")
    options: ClassVar = {"io": [True, False], "mpi": [True, False]}
    default_options: ClassVar = {"io": False, "mpi": False}
    options_description: ClassVar = {
        "io": "Define mixwell::io: the run store, CSV files, plots and the report",
        "mpi": "Define mixwell::mpi: runs on several machines",
    }
    exports_sources = ("include/*", "cmake/native.cmake", "cmake/targets.cmake", "LICENSE")
    no_copy_source = True

    def set_version(self) -> None:
        header = Path(self.recipe_folder, "include/mixwell/core/version.hpp")
        found = re.search(r' version = "(.+)"', header.read_text(encoding="utf-8"))
        if not found:
            raise ConanException(f"{header} gives no version")
        self.version = found[1]

    def uses(self, part: str) -> bool:
        return bool(self.options.get_safe(part))

    def requirements(self) -> None:
        self.requires("eigen/[>=3.4 <6]")
        self.requires("xsimd/[>=8.1 <15]")
        if self.uses("io"):
            self.requires("nlohmann_json/[>=3.11 <4]")
        if self.uses("mpi"):
            self.requires("openmpi/[>=4.1 <6]")

    def layout(self) -> None:
        basic_layout(self)

    def package_id(self) -> None:
        self.info.clear()  # the options change what is required, and no file

    def validate(self) -> None:
        setting = self.settings.get_safe  # type: ignore[attr-defined]
        if setting("compiler.cppstd"):
            check_min_cppstd(self, 23)
        oldest = OLDEST_COMPILERS.get(setting("compiler"))
        if oldest and Version(setting("compiler.version")) < oldest:
            raise ConanInvalidConfiguration(f"mixwell needs {setting('compiler')} {oldest} or later")
        if setting("os") == "Windows" and (self.uses("io") or self.uses("mpi")):
            raise ConanInvalidConfiguration("mixwell's options io and mpi need POSIX")

    def package(self) -> None:
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))
        for pattern in ("include/*", "cmake/*"):
            copy(self, pattern, self.source_folder, self.package_folder)

    def package_info(self) -> None:
        # The module adds mixwell::native, whose flags depend on the machine that compiles.
        self.cpp_info.set_property("cmake_build_modules", ["cmake/native.cmake"])
        self.cpp_info.set_property("cmake_config_version_compat", "SameMinorVersion")
        self.cpp_info.set_property("cmake_target_name", "mixwell::all")
        self.cpp_info.set_property("pkg_config_name", "mixwell-all")

        parts = {"mixwell": ["eigen::eigen", "xsimd::xsimd"]}
        if self.uses("io"):
            parts["io"] = ["mixwell", "nlohmann_json::nlohmann_json"]
        if self.uses("mpi"):
            parts["mpi"] = ["mixwell", "openmpi::openmpi"]
        for name, requires in parts.items():
            part = self.cpp_info.components[name]
            part.requires = requires
            part.bindirs = []
            part.libdirs = []
            part.set_property("cmake_target_name", f"mixwell::{name}")
            part.set_property("pkg_config_name", name if name == "mixwell" else f"mixwell-{name}")
        if self.settings.get_safe("os") in ("Linux", "FreeBSD"):  # type: ignore[attr-defined]
            self.cpp_info.components["mixwell"].system_libs = ["m", "pthread"]
