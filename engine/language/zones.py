"""The time zone of a place, from the tzdata package, because a phone may have no zone files of its own."""

import re
import tomllib
import unicodedata
from datetime import timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from engine.paths import ASSETS

_LONGEST_TOWN = 3  # words


def _key(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return " ".join(re.sub(r"[_-]", " ", letters).replace(".", "").replace("&", "and").split())


def _table(name: str) -> list[list[str]]:
    lines = files("tzdata.zoneinfo").joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def _places() -> dict[str, tuple[str, ...]]:
    countries = {code: _key(name.split(" (")[0]) for code, name in _table("iso3166.tab")}
    by_country: dict[str, tuple[str, ...]] = {}
    cities: dict[str, tuple[str, ...]] = {}
    for code, _, zone, *_ in _table("zone.tab"):
        by_country[countries[code]] = (*by_country.get(countries[code], ()), zone)
        cities[_key(zone)] = cities[_key(zone.rsplit("/")[-1])] = (zone,)
    known = tomllib.loads((ASSETS / "places.toml").read_text(encoding="utf-8"))
    own = {name.strip(): tuple(zones.split()) for zones, names in known.items() for name in names.split(",")}
    return cities | by_country | own


def zones_of(place: str) -> list[tzinfo]:
    """None if the place is unknown, and several for a wide country."""
    if fixed := re.fullmatch(
        r"(?:utc|gmt|z)?(?: ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)?", place.lower().strip()
    ):
        offset = timedelta(hours=int(fixed[2] or 0), minutes=int(fixed[3] or 0))
        return [timezone(-offset if fixed[1] == "-" else offset)] if fixed[0] else []
    name = re.sub(r"^the |(?: (?:standard|daylight))? time(?: ?zone)?$| (?:time ?)?zone$", "", _key(place))
    if found := _known(name):
        return found
    # In "Portland, Maine" the region decides, unless it has several zones and the city is in one of them.
    words = name.replace(",", " ").split()
    for cut in range(1, len(words)):
        city, region = _known(" ".join(words[:cut])), _known(" ".join(words[cut:]))
        if region and (city or (cut <= _LONGEST_TOWN and name.startswith(f"{' '.join(words[:cut])},"))):
            return city if city and len(region) > 1 else region
    return []


@cache
def _full_names() -> dict[str, tuple[str, ...]]:
    """Such as "US/Eastern", which the table of places leaves out."""
    names = files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    return {_key(name): (name,) for name in names if "/" in name}


def _known(name: str) -> list[tzinfo]:
    return [ZoneInfo(zone) for zone in _places().get(name) or _full_names().get(name, ())]
