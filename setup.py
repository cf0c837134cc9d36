"""Hands the dependency lists in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

settings = ConfigParser()
settings.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")

setup(
    install_requires=settings["requirements"]["install"].split(),
    extras_require={name: packages.split() for name, packages in settings["extras"].items()},
)
