"""Resolution of time zone abbreviations, such as ET, JST and IST, from the tz database and CLDR."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from statistics import mode
from zoneinfo import ZoneInfo, available_timezones

from babel import Locale, localedata
from babel.core import get_global

from pressgauge.parsing.locales import COMMON_LANGUAGES

_UTC_NAMES = frozenset({"Z", "UT", "UTC", "GMT", "COORDINATED UNIVERSAL"})
# In use, but in neither database: the tz database dropped MET and MEST in 2024, and CLDR has no Cyrillic MSK.
_ALIASES = {"MET": "CET", "MEST": "CEST", "МСК": "MSK"}


def find_utc_offset(abbreviation: str, local_time: datetime, outlet_zone: ZoneInfo) -> timedelta | None:
    """Return the UTC offset that `abbreviation` means at the naive `local_time`, or None if unknown or ambiguous.

    An abbreviation of `outlet_zone` means that zone. Otherwise one that CLDR lists for English has its North
    American meaning, as in RFC 5322. Any other must mean one offset in the whole tz database, or failing that in CLDR.
    An identifier such as `Asia/Tokyo` and an English name such as `Eastern Time` are accepted too.
    """
    if "/" in abbreviation:
        is_identifier = abbreviation in _load_all_zones()
        return _get_offset(ZoneInfo(abbreviation), local_time) if is_identifier else None
    abbreviation = _normalize_name(abbreviation)
    if abbreviation in _UTC_NAMES:
        return timedelta()
    for offsets in _iter_candidate_offsets(_ALIASES.get(abbreviation, abbreviation), local_time, outlet_zone):
        if offsets:
            return next(iter(offsets)) if len(offsets) == 1 else None
    return None


def _normalize_name(name: str) -> str:
    return name.upper().replace(".", "").removesuffix(" TIME")


def _iter_candidate_offsets(
    abbreviation: str, local_time: datetime, outlet_zone: ZoneInfo
) -> Iterator[set[timedelta]]:
    """Yield the offsets of `abbreviation` in each source, by priority. Later sources take longer to load."""
    if abbreviation in (local_time.replace(tzinfo=outlet_zone).tzname(), _find_initials(outlet_zone)):
        yield {_get_offset(outlet_zone, local_time)}
    yield _index_offsets([outlet_zone], local_time.year).get(abbreviation, set())
    yield _find_cldr_offsets(abbreviation, local_time, ("en",))
    yield _index_all_offsets(local_time.year).get(abbreviation, set())
    yield _find_cldr_offsets(abbreviation, local_time, _list_regional_locales())


@cache
def _find_initials(zone: ZoneInfo) -> str | None:
    """Return the initials of the English name of `zone`, such as AST for Arabian Standard Time, or None.

    They count only where the tz database has a number in place of an abbreviation.
    """
    if (datetime.now(zone).tzname() or "").isalpha():
        return None
    names = Locale("en").meta_zones.get(get_global("meta_zones").get(zone.key), {})
    words = names.get("long", {}).get("standard", "").split()
    return "".join(word[0] for word in words) if words[1:] == ["Standard", "Time"] else None


def _get_offset(zone: ZoneInfo, local_time: datetime) -> timedelta:
    return zone.utcoffset(local_time) or timedelta()


def _list_seasonal_times(year: int) -> list[datetime]:
    """Return a naive time in winter and one in summer of `year`, in either hemisphere."""
    return [datetime(year, month, 15) for month in (1, 7)]  # noqa: DTZ001


def _index_offsets(zones: Iterable[ZoneInfo], year: int) -> dict[str, set[timedelta]]:
    """Return the offsets of each abbreviation that the tz database gives `zones` in `year`."""
    offsets_by_abbreviation = defaultdict(set)
    for zone in zones:
        for local_time in _list_seasonal_times(year):
            offsets_by_abbreviation[(zone.tzname(local_time) or "").upper()].add(
                _get_offset(zone, local_time)
            )
    return offsets_by_abbreviation


@cache
def _index_all_offsets(year: int) -> dict[str, set[timedelta]]:
    return _index_offsets(_load_all_zones().values(), year)


@cache
def _load_all_zones() -> dict[str, ZoneInfo]:
    return {key: ZoneInfo(key) for key in available_timezones()}


def _find_cldr_offsets(
    abbreviation: str, local_time: datetime, locale_names: tuple[str, ...]
) -> set[timedelta]:
    """Return the offset at `local_time` of each metazone that one of `locale_names` calls `abbreviation`."""
    offsets = set()
    for metazone, variant in _load_metazone_names(locale_names).get(abbreviation, ()):
        zone_offsets = [
            (
                _get_offset(zone, local_time),
                *sorted(_get_offset(zone, time) for time in _list_seasonal_times(local_time.year)),
            )
            for zone in _load_metazone_members(metazone)
        ]
        # ET follows New York, although Panama is in the same metazone and has no daylight saving time.
        seasonal_offsets = [(current, low, high) for current, low, high in zone_offsets if low != high]
        if candidates := seasonal_offsets if variant == "daylight" else seasonal_offsets or zone_offsets:
            offsets.add(mode(candidates)[("generic", "standard", "daylight").index(variant)])
    return offsets


@cache
def _load_metazone_members(metazone: str) -> list[ZoneInfo]:
    """Return the principal zones of `metazone`, which are those that Windows names, or else all of its zones."""
    keys = [key for key, name in get_global("meta_zones").items() if name == metazone]
    principal_keys = [key for key in keys if key in get_global("windows_zone_mapping").values()]
    return [ZoneInfo(key) for key in principal_keys or keys]


@cache
def _list_regional_locales() -> tuple[str, ...]:
    return tuple(
        name for name in localedata.locale_identifiers() if name.partition("_")[0] in COMMON_LANGUAGES
    )


@cache
def _load_metazone_names(locale_names: tuple[str, ...]) -> dict[str, set[tuple[str, str]]]:
    """Return the (metazone, variant) pairs of each zone name that one of `locale_names` itself defines."""
    meanings_by_name = defaultdict(set)
    for locale_name in locale_names:
        # `Locale` would merge each of these files with its parents, which takes seconds in all.
        locale_data = pickle.loads(Path(localedata.resolve_locale_filename(locale_name)).read_bytes())
        for metazone, names in locale_data["meta_zones"].items():
            for width in ("short", "long"):
                for variant, name in names.get(width, {}).items():
                    meanings_by_name[_normalize_name(name)].add((metazone, variant))
    return meanings_by_name
