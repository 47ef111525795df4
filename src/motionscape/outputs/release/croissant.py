"""A release's description in Croissant 1.1, which dataset search engines and loaders read."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from motionscape.config.release import ReleaseSettings
from motionscape.outputs.release.card import Contents
from motionscape.outputs.release.package import METADATA
from motionscape.records.columns import Column

_TERMS = """arrayShape citeAs column containedIn equivalentProperty extract field fileProperty fileObject fileSet format
    includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace
    samplingRate separator source subField transform"""
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "name": {"@container": "@language"},
    "description": {"@container": "@language"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_DATA_TYPES = (
    (pa.types.is_string, "sc:Text"),
    (pa.types.is_boolean, "sc:Boolean"),
    (pa.types.is_integer, "sc:Integer"),
    (pa.types.is_floating, "sc:Float"),
)


def croissant(
    settings: ReleaseSettings, contents: Contents, columns: Sequence[Column], checksum: str
) -> dict[str, Any]:
    """Columns of lists are in the table and the card, but not among the fields."""
    table = {"@type": "cr:FileObject", "@id": METADATA, "name": METADATA, "contentUrl": METADATA}
    files: list[dict[str, Any]] = [table | {"encodingFormat": "application/x-parquet", "sha256": checksum}]
    for count, name, pattern, encoding in (
        (contents.cameras, "cameras", "cameras/*/*.npz", "application/zip"),
        (contents.videos, "videos", "videos/*/*.mp4", "video/mp4"),
    ):
        files += [
            {"@type": "cr:FileSet", "@id": name, "name": name, "includes": pattern, "encodingFormat": encoding}
        ] * bool(count)
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"clips/{column.name}",
            "name": column.name,
            "description": column.meaning,
            "dataType": data_type,
            "source": {"fileObject": {"@id": METADATA}, "extract": {"column": column.name}},
        }
        for column in columns
        for is_of_type, data_type in _DATA_TYPES
        if is_of_type(column.type)
    ]
    stated = {
        "license": settings.license,
        "url": settings.url,
        "creator": settings.creator and {"@type": "sc:Organization", "name": settings.creator},
        "datePublished": settings.date and settings.date.isoformat(),
        "citeAs": settings.citation,
    }
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": settings.name,
        "description": settings.description or contents.description,
        "version": settings.version,
        **{key: value for key, value in stated.items() if value},
        "distribution": files,
        "recordSet": [
            {"@type": "cr:RecordSet", "@id": "clips", "name": "clips", "key": {"@id": "clips/clip_id"}, "field": fields}
        ],
    }
