"""Compares current output with a release's. Keys may be added, but not removed or changed."""

import math

_MAX_REPORTED_DIFFERENCES = 20


def assert_compatible(expected, actual, ignored_keys=(), tolerance=1e-3):
    """Assert that `actual` has the keys and values of `expected`, with floats equal within `tolerance`.

    Keys in `ignored_keys` must be present at any depth where `expected` has them, but may have any value.
    """

    def find_differences(expected, actual, path):
        match expected, actual:
            case dict(), dict():
                for key in expected:
                    if key not in actual:
                        yield f"{path}.{key}: missing key"
                    elif key not in ignored_keys:
                        yield from find_differences(expected[key], actual[key], f"{path}.{key}")
            case list(), list() if len(expected) == len(actual):
                for index, items in enumerate(zip(expected, actual, strict=True)):
                    yield from find_differences(*items, f"{path}[{index}]")
            case float(), float() if math.isclose(expected, actual, rel_tol=tolerance, abs_tol=tolerance):
                pass
            case _ if expected != actual:
                yield f"{path}: expected {expected!r:.200}, got {actual!r:.200}"

    differences = list(find_differences(expected, actual, "$"))
    assert not differences, "\n".join(differences[:_MAX_REPORTED_DIFFERENCES])


def list_key_paths(value, prefix=""):
    """Return the dotted path of every key in the JSON `value`. The items of a list share their paths."""
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item, prefix)}
    if isinstance(value, dict):
        nested = {path for key in value for path in list_key_paths(value[key], f"{prefix}{key}.")}
        return nested | {prefix + key for key in value}
    return set()
