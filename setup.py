"""Hands setuptools the dependency lists in settings.ini, and the course's lessons."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
settings = ConfigParser()
settings.read(ROOT / "settings.ini", encoding="utf-8")


class BuildWithLessons(build_py):
    def run(self) -> None:
        super().run()
        folder = str(Path(self.build_lib, "growfields", "lessons"))
        self.mkpath(folder)
        for lesson in ROOT.glob("nbs/course/[0-9]*.ipynb"):
            self.copy_file(str(lesson), folder)


setup(
    install_requires=settings["requirements"]["install"].split(),
    extras_require={name: packages.split() for name, packages in settings["extras"].items()},
    cmdclass={"build_py": BuildWithLessons},
)
