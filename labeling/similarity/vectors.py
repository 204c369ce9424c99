"""What items mean, as arrays. An item has a vector for its prompt and, if it has a reply, one for that."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Ids = NDArray[np.int64]

NEAR_COPY = 0.9  # the cosine from which two texts say the same


class Part(StrEnum):
    """What of two items is compared."""

    WHOLE = "whole"  # the mean of the prompts' and the replies' cosines
    PROMPT = "prompt"
    REPLY = "reply"
    EITHER = "either"  # the higher of the two

    def combine(self, prompts: NDArray[Any], replies: NDArray[Any]) -> NDArray[Any]:
        if self is Part.WHOLE:
            return np.asarray((prompts + replies) / 2)
        if self is Part.EITHER:
            return np.asarray(np.maximum(prompts, replies))
        return prompts if self is Part.PROMPT else replies


@dataclass(frozen=True)
class Meanings:
    """Unit vectors, a row for each item. Without a reply, the prompt's vector stands in for it."""

    ids: Ids
    prompts: Vectors
    replies: Vectors

    @classmethod
    def unpack(cls, rows: Sequence[tuple[Any, ...]]) -> Self:
        """From rows of an item's number and its two packed vectors."""
        ids, prompts = np.array([row[0] for row in rows], np.int64), _unpack([row[1] for row in rows])
        has_replies = any(len(row[2]) for row in rows)
        return cls(ids, prompts, _unpack([row[2] or row[1] for row in rows]) if has_replies else prompts)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: NDArray[Any] | slice | list[int]) -> "Meanings":
        prompts = self.prompts[rows]
        return Meanings(self.ids[rows], prompts, prompts if self.replies is self.prompts else self.replies[rows])

    @property
    def features(self) -> Vectors:
        """One unit vector for each item, whose products are the similarities of `Part.WHOLE`."""
        return np.hstack([self.prompts, self.replies]) * np.float32(0.5**0.5)

    def cosines(self, others: "Meanings") -> tuple[Vectors, Vectors]:
        """Between prompts and between replies: a row for each of these, and a column for each of the others."""
        if not (len(self) and len(others)):
            nothing = np.zeros((len(self), len(others)), np.float32)
            return nothing, nothing
        prompts = self.prompts @ others.prompts.T
        only_prompts = self.replies is self.prompts and others.replies is others.prompts
        return prompts, prompts if only_prompts else self.replies @ others.replies.T

    def near_copies(self, others: "Meanings") -> NDArray[np.bool_]:
        """Whether both the prompts and the replies say the same."""
        return np.asarray(np.minimum(*self.cosines(others)) >= NEAR_COPY)


def unit(vectors: NDArray[Any]) -> Vectors:
    floats = vectors.astype(np.float32)
    floats /= np.sqrt(np.einsum("ij,ij->i", floats, floats)).clip(min=1e-9)[:, None]
    return floats


def pack(vectors: Vectors) -> list[bytes]:
    """A byte for each dimension. Only the direction matters, so each vector is stretched to use the whole range."""
    stretched = 127 * vectors / np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-9)
    return [row.tobytes() for row in stretched.round().astype(np.int8)]


def signs(vectors: Vectors) -> NDArray[np.uint64]:
    """A bit for each dimension. The more bits two vectors share, the higher their cosine tends to be."""
    bits = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(bits, axis=1).view("<u8")


def _unpack(packed: Sequence[bytes]) -> Vectors:
    return unit(np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), len(packed[0]) if packed else 0))
