"""The model file: one HDF5 file that holds only numbers and text.

The dataset ``description`` is UTF-8 JSON, a tree of typed records whose arrays are the other
datasets. Only the record types listed here are ever built, so loading executes nothing. A field
that a file lacks takes its default. Every dataset has a checksum.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.errors import ArticError, InputError
from artic.core.files import PathLike
from artic.ema_io.hdf5 import create_hdf5, format_of, open_hdf5, read_dataset
from artic.models.model import AcousticModel

FORMAT = "artic-model"
VERSION = 1

ModelLike = AcousticModel | PathLike

_RECORDS = {
    "AcousticModel": "artic.models.model",
    "Articulation": "artic.models.model",
    "Codebook": "artic.features.codebook",
    "Emissions": "artic.models.engine.emissions",
    "Encoder": "artic.features.encoder",
    "FrontEnd": "artic.features.front_end",
    "Hmms": "artic.models.engine.hmms",
    "InversionModel": "artic.models.inversion.model",
    "Lexicon": "artic.language.lexicon",
    "Member": "artic.models.inversion.member",
    "MfccSettings": "artic.features.mfcc",
    "Mixture": "artic.models.inversion.mixture",
    "Network": "artic.models.inversion.network",
    "Normaliser": "artic.features.codebook",
    "Pretrained": "artic.features.hidden_states",
    "Projection": "artic.features.projection",
    "Quantiser": "artic.features.codebook",
    "Reduction": "artic.features.reduction",
    "Search": "artic.models.model",
    "Skip": "artic.core.skips",
    "StoredFeatures": "artic.features.stored",
    "Stream": "artic.models.engine.emissions",
    "Topology": "artic.models.engine.hmms",
    "TrainingRecord": "artic.models.model",
    "Voice": "artic.models.model",
}


def check_destination(path: PathLike | None, *inputs: object) -> None:
    """Refuse a path for a new model that holds an input, or anything but an earlier model."""
    if path is None:
        return
    if not (path := Path(path)).exists():
        return
    if any(isinstance(other, str | Path) and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is an input of this job. Choose another name for the new model.")
    if path.is_dir() or (path.stat().st_size and not _is_model(path)):
        raise InputError(f"{path} exists and is not a model. Choose another name, like model.h5.")


def write_model(path: PathLike, model: Any) -> None:
    """Write a model atomically. Only an earlier model is ever replaced."""
    check_destination(path)
    arrays: dict[str, Any] = {}
    description = json.dumps(_pack(model, "model", arrays), allow_nan=False)
    arrays["description"] = np.frombuffer(description.encode(), np.uint8)
    with create_hdf5(Path(path)) as file:
        file.attrs.update(format=FORMAT, version=VERSION)
        for name, values in arrays.items():
            if values.dtype.kind == "f" and not np.isfinite(values).all():
                raise ArticError(f"{path} was not written, because {name} is not finite.")
            packing = "gzip" if values.dtype.kind in "iu" and values.size > 4096 else None
            file.create_dataset(
                name, data=values, fletcher32=bool(values.size), compression=packing
            )


def read_any_model(path: PathLike) -> Any:
    """Read a model file of any kind."""
    path = Path(path)
    if path.is_file() and path.stat().st_size and not _is_hdf5(path):
        raise InputError(f"{path} is not a model. Name the file that `artic train` wrote.")
    if format_of(path) != FORMAT:
        raise InputError(
            f"{path} is HDF5, but not a model. Name the file that `artic train` wrote."
        )
    with open_hdf5(path) as file:
        if (version := int(file.attrs["version"])) > VERSION:
            raise InputError(
                f"{path} has format version {version}, and this artic reads up to {VERSION}. "
                "Upgrade artic."
            )
        return _unpack(json.loads(read_dataset(path, file["description"]).tobytes()), path, file)


def read_model(model: ModelLike) -> AcousticModel:
    """Read a recogniser from its file. An `AcousticModel` passes through."""
    if isinstance(model, AcousticModel):
        return model
    if not isinstance(found := read_any_model(model), AcousticModel):
        raise InputError(
            f"{model} is a model of kind {found.kind}, which does not recognise speech."
        )
    return found


def _is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


def _is_model(path: Path) -> bool:
    return _is_hdf5(path) and format_of(path) == FORMAT


def _pack(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if is_dataclass(value):
        parts = {f.name: getattr(value, f.name) for f in fields(value)}
        packed = {key: _pack(part, f"{name}.{key}", arrays) for key, part in parts.items()}
        return {"record": type(value).__name__, "fields": packed}
    if isinstance(value, Mapping):
        items = enumerate(value.items())
        return {"mapping": {k: _pack(v, f"{name}.{i}", arrays) for i, (k, v) in items}}
    if isinstance(value, tuple | list):
        return [_pack(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any, path: Path, file: Any) -> Any:
    if isinstance(value, list):
        return tuple(_unpack(item, path, file) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return read_dataset(path, file[value["array"]])
    items = value["mapping"] if "mapping" in value else value["fields"]
    parts = {key: _unpack(item, path, file) for key, item in items.items()}
    if "mapping" in value:
        return parts
    name = value["record"]
    record: Any = getattr(import_module(_RECORDS[name]), name) if name in _RECORDS else None
    if record is None or parts.keys() - {f.name for f in fields(record)}:
        raise InputError(f"{path} was written by a newer artic (in its {name}). Upgrade artic.")
    return record(**parts)
