"""The links of a 1EdTech CASE package (Competencies and Academic Standards Exchange, 1.0 and 1.1).

Of the specification's types of association, only `precedes` is an order: its origin comes before its
destination. `isChildOf` and `isPartOf` nest items, and `sequenceNumber` orders them for display.
Published packages often lack required fields, so only those that bear on the links are required here.
"""

import logging
import re
from collections import Counter

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from prereqflow.errors import DataError
from prereqflow.sources.map_matching import ENDS, OTHER_NAMES
from prereqflow.sources.names import clean, column_key, in_words, loose

logger = logging.getLogger(__name__)

_TYPES = "exactMatchOf exemplar hasSkillLevel isChildOf isPartOf isPeerOf isRelatedTo isTranslationOf"
_VOCABULARY = {column_key(name): name for name in (*_TYPES.split(), "precedes", "replacedBy")}
# Logs tag the Common Core by its short codes, such as 7.RP.A.1.
_COMMON_CORE = re.compile(r"(?i)^CCSS\.[\w-]+\.(Content\.|Practice\.)?")


class _Part(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda field: re.sub("^cf", "CF", to_camel(field).replace("Uri", "URI")),
        coerce_numbers_to_str=True,
    )


class _Item(_Part):
    identifier: str
    full_statement: str
    uri: str | None = None
    human_coding_scheme: str | None = None
    abbreviated_statement: str | None = None

    def names(self) -> list[str | None]:
        code, statements = self.human_coding_scheme or "", (self.abbreviated_statement, self.full_statement)
        return [code, _COMMON_CORE.sub("", code), *statements, self.identifier, self.uri]


class _End(_Part):
    identifier: str
    uri: str | None = None
    title: str | None = None

    def names(self) -> list[str | None]:
        """For an item of another package. Some servers give every end the title Origin or Destination."""
        title = re.sub(r"(?i)^(origin|destination)( node)?$", "", self.title or "")
        return [title, _COMMON_CORE.sub("", title), self.identifier, self.uri]


class _Association(_Part):
    association_type: str
    origin_node_uri: _End
    destination_node_uri: _End


class _Package(_Part):
    cf_document: dict[str, object]
    cf_items: list[_Item] = []
    cf_associations: list[_Association] = []


def read_links(content: object, name: str) -> pd.DataFrame:
    """Each end goes by the first of its code, statement and identifier that no other item has."""
    try:
        package = _Package.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        problem = "is missing" if fault["type"] == "missing" else "has the wrong type"
        raise DataError(f"{name} is not a valid CASE package: {place[1:] or 'CFPackage'} {problem}") from None
    ends = [(one.origin_node_uri, one.destination_node_uri) for one in _precedences(package, name)]
    # A UUID is the same in either case.
    items: dict[str, _End | _Item] = {end.identifier.lower(): end for pair in ends for end in pair}
    items |= {item.identifier.lower(): item for item in package.cf_items}
    written = {key: [clean(one) for one in item.names() if one and clean(one)] for key, item in items.items()}
    uses = Counter(one for names in written.values() for one in set(map(loose, names)))
    names = {
        key: tuple(dict.fromkeys(one for one in names if uses[loose(one)] == 1)) or (key,)
        for key, names in written.items()
    }
    links = {(names[a.identifier.lower()], names[b.identifier.lower()]) for a, b in ends}
    return pd.DataFrame(sorted((a[0], b[0], a[1:], b[1:]) for a, b in links), columns=[*ENDS, *OTHER_NAMES])


def _precedences(package: _Package, name: str) -> list[_Association]:
    by_type: dict[str, list[_Association]] = {}
    for number, association in enumerate(package.cf_associations):
        written = association.association_type
        if not (kind := written if written.startswith("ext:") else _VOCABULARY.get(column_key(written))):
            raise DataError(
                f'{name} is not a valid CASE package: CFAssociations[{number}] has the type "{written}", '
                "which the specification lacks; a prerequisite is the origin of a precedes"
            )
        by_type.setdefault(kind, []).append(association)
    if "precedes" not in by_type:
        others = f", only {in_words(sorted(by_type))}" if by_type else ""
        raise DataError(
            f"{name} puts no item before another: it has no association of the type precedes{others}. "
            "`prereqflow propose` can draft a map"
        )
    if extensions := sorted(kind for kind in by_type if kind.startswith("ext:")):
        logger.warning("%s: associations of the type %s are not read as links", name, in_words(extensions))
    return by_type["precedes"]
