"""Print each dependency in settings.ini at the lowest version that it allows."""

from configparser import ConfigParser
from pathlib import Path

settings = ConfigParser()
settings.read(Path(__file__).parents[1] / "settings.ini", "utf-8")
for requirement in settings["requirements"]["install"].split():
    if ">=" not in requirement:
        raise SystemExit(f"Give {requirement} a lowest version in settings.ini.")
    print(requirement.replace(">=", "=="))
