"""Download and import of BigARTM, adapted to current versions of Python and protobuf.

Its last wheel is for Python 3.11, so pip will not install it. But the wheel holds only pure Python and a C library
that is called through ctypes, and both run on later versions.
"""

import ast
import platform
import sys
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.internal import builder

from pressgauge.downloads import download_wheel, ensure_cached_directory
from pressgauge.errors import UserError

_REQUIREMENT = "bigartm10==0.10.1"
_WHEEL_TAG_OPTIONS = ("--python-version=3.11", "--platform=manylinux_2_28_x86_64")
_WHEEL_SHA256 = "ac389712297df6e2cb69e9bdadf2280ed0e62cb0e9ed5fa2d05a5372c13bf994"
_GLOG_FATAL_LEVEL = 3


def is_supported() -> bool:
    """Return whether BigARTM's wheel runs on this platform."""
    return (platform.system(), platform.machine()) == ("Linux", "x86_64")


@cache
def load_bigartm() -> Any:
    """Return the `artm` package with logging disabled, downloading it on first use.

    Raise UserError on an unsupported platform.
    """
    if not is_supported():
        raise UserError("BigARTM is built for Linux x86-64 only: use the native engine, or run this there.")
    directory = ensure_cached_directory("bigartm-0.10.1", _download_wheel)
    sys.path.append(str(directory))
    with warnings.catch_warnings(action="ignore"):  # the import changes the warning filters
        module_name = "artm.wrapper.messages_pb2"
        if module_name not in sys.modules:
            source_path = directory / "artm" / "wrapper" / "messages_pb2.py"
            sys.modules[module_name] = _build_messages_module(module_name, source_path)
        artm = import_module("artm")
    # This must be the first call into the library, or it writes log files to the working directory.
    artm.wrapper.LibArtm(
        logging_config=artm.messages.ConfigureLoggingArgs(logtostderr=True, minloglevel=_GLOG_FATAL_LEVEL)
    )
    return artm


def _download_wheel(directory: Path) -> None:
    with download_wheel(directory, _REQUIREMENT, _WHEEL_SHA256, *_WHEEL_TAG_OPTIONS) as archive:
        archive.extractall(directory)


def _build_messages_module(module_name: str, source_path: Path) -> ModuleType:
    """Return a protobuf module built from the schema embedded in `source_path`.

    Current protobuf rejects BigARTM's generated code, but accepts its schema.
    """
    nodes = ast.walk(ast.parse(source_path.read_bytes()))
    schema_call: Any = next(
        node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "serialized_pb"
    )
    schema = descriptor_pool.Default().AddSerializedFile(schema_call.args[0].value.encode("latin-1"))
    module = ModuleType(module_name)
    builder.BuildMessageAndEnumDescriptors(schema, vars(module))
    builder.BuildTopDescriptorsAndMessages(schema, module_name, vars(module))
    return module
