"""Store nested dataclasses of arrays in one .npz file, without pickle."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from elfie.errors import ElfieError

type ArchiveSchema = Mapping[type, Mapping[str, str]]
"""For each dataclass, its archive keys and the field that each one stores. The keys are the file format."""

_ROOT_KEY = "model"
_MIN_HALF_PRECISION_SIZE = 4096  # elements; smaller arrays keep full precision


def save_archive(model: object, path: Path, schema: ArchiveSchema) -> None:
    """Write `model` to `path`. Each array's key is the dotted path of `schema` keys that leads to it."""
    with path.open("wb") as stream:
        np.savez_compressed(stream, allow_pickle=False, **dict(_flatten_value(model, _ROOT_KEY, schema)))


def load_archive[Model](model_type: type[Model], path: Path, schema: ArchiveSchema) -> Model:
    """Read a `model_type` that `save_archive` wrote. Raise `ElfieError` if `path` holds anything else."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            model: Model = _restore_value(model_type, arrays, _ROOT_KEY, schema)
    except (OSError, EOFError, KeyError, ValueError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise ElfieError(f"{path}: damaged, or not written by `elfie train`") from error
    return model


def _flatten_value(value: Any, prefix: str, schema: ArchiveSchema) -> Iterator[tuple[str, Any]]:
    if type(value) in schema:
        for key, field in schema[type(value)].items():
            yield from _flatten_value(getattr(value, field), f"{prefix}.{key}", schema)
    elif isinstance(value, tuple | Mapping):
        for item_key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flatten_value(item, f"{prefix}.{item_key}", schema)
    else:
        array = np.asarray(value)
        is_large = array.dtype.kind == "f" and array.size >= _MIN_HALF_PRECISION_SIZE
        yield prefix, array.astype(np.float16) if is_large else array


def _restore_value(value_type: Any, arrays: Mapping[str, Any], prefix: str, schema: ArchiveSchema) -> Any:
    if value_type in schema:
        field_types = get_type_hints(value_type)
        return value_type(
            **{
                field: _restore_value(field_types[field], arrays, f"{prefix}.{key}", schema)
                for key, field in schema[value_type].items()
                # A field that an earlier release did not store keeps its default.
                if any(f"{name}.".startswith(f"{prefix}.{key}.") for name in arrays)
            }
        )
    if get_origin(value_type) in (tuple, Mapping):
        keys = dict.fromkeys(key[len(prefix) + 1 :].split(".")[0] for key in arrays if key.startswith(f"{prefix}."))
        if get_origin(value_type) is tuple:
            return tuple(_restore_value(get_args(value_type)[0], arrays, f"{prefix}.{key}", schema) for key in keys)
        return {key: _restore_value(get_args(value_type)[1], arrays, f"{prefix}.{key}", schema) for key in keys}
    array = arrays[prefix]
    if array.ndim == 0:
        return array.item()
    return array.astype(np.float32, order="C") if array.dtype.kind == "f" else array
