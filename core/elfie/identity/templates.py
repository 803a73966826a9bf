"""What an engine stores about enrolled people. Listing a gallery imports this module, so it needs only NumPy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from elfie.array_types import FloatArray


@dataclass(frozen=True, eq=False)
class Template:
    """One person: a float32 vector for each matcher, by matcher name, built from `photo_count` photos."""

    photo_count: int
    vectors: Mapping[str, FloatArray]


@dataclass(frozen=True, eq=False)
class TemplateSet:
    """Several people. `photo_counts` is (people,), and each of `vectors` is C-contiguous (people, length).

    `person_ids` and `names` identify the rows. Both are empty if the templates are not those of a gallery.
    """

    photo_counts: FloatArray
    vectors: Mapping[str, FloatArray]
    person_ids: Sequence[int] = ()
    names: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.photo_counts)


def stack_templates(templates: Sequence[Template]) -> TemplateSet:
    """Return a set with one row for each of `templates`, of which there must be at least one."""
    vectors = {name: np.array([template.vectors[name] for template in templates]) for name in templates[0].vectors}
    return TemplateSet(np.array([template.photo_count for template in templates], np.float32), vectors)
