"""Decoded frames. They never change, so they may be kept and shared."""
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple, Optional

from ._geometry import (Matrix, Quaternion, Transform, Vector, multiply_matrices,
                        multiply_rotations, to_matrix)

Space = Literal["model", "world"]


@dataclass(frozen=True)
class Rig:
    """What the actors of one character share."""

    character: str
    joint_names: tuple[str, ...]
    parents: tuple[int, ...]  # an earlier joint, or -1
    morph_names: tuple[str, ...] = ()
    curve_names: tuple[str, ...] = ()
    scale: float = 1.0  # from the file's units to model space
    has_root_motion: bool = False

    def find_joint(self, name: str) -> int:
        """Raises KeyError if there is none of that name."""
        if name not in self.joint_names:
            nearest = get_close_matches(name, self.joint_names, 1)
            advice = f"; did you mean {nearest[0]!r}?" if nearest else ""
            raise KeyError(f"no joint {name!r}{advice}")
        return self.joint_names.index(name)


class RootMotion(NamedTuple):
    """In all so far."""

    position: Vector
    yaw: float  # degrees


@dataclass(frozen=True)
class Actor:
    """`joints`, `morphs` and `curves` are in the order of the rig's names."""

    name: str
    id: int
    rig: Rig
    teleports: int  # in all so far
    position: Vector
    rotation: Quaternion
    joints: tuple[Transform, ...]  # in local space
    morphs: tuple[float, ...] = ()
    curves: tuple[float, ...] = ()
    root_motion: Optional[RootMotion] = None
    # With mixed rates: the tick of this pose, and the ticks from one of its poses to the next.
    tick: Optional[int] = None
    interval: Optional[int] = None

    def joint_matrices(self, space: Space = "world") -> list[Matrix]:
        """A column-major matrix for each joint. Only these hold the shear of uneven scale."""
        root = to_matrix(self._root(space))
        matrices: list[Matrix] = []
        for joint, parent in zip(self.joints, self.rig.parents):
            above = root if parent < 0 else matrices[parent]
            matrices.append(multiply_matrices(above, to_matrix(joint)))
        return matrices

    def joint_transforms(self, space: Space = "world") -> list[Transform]:
        root = self._root(space)
        transforms: list[Transform] = []
        for joint, parent, matrix in zip(self.joints, self.rig.parents, self.joint_matrices(space)):
            above = root if parent < 0 else transforms[parent]
            x, y, z = (a * b for a, b in zip(above.scale, joint.scale))
            rotation = multiply_rotations(above.rotation, joint.rotation)
            transforms.append(Transform((matrix[12], matrix[13], matrix[14]), rotation, (x, y, z)))
        return transforms

    def joint_transform(self, name: str, space: Space = "world") -> Transform:
        """For more than a few joints, call joint_transforms once instead."""
        return self.joint_transforms(space)[self.rig.find_joint(name)]

    def skin_palette(self, skin: Mapping[str, Any], space: Space = "world") -> list[Matrix]:
        """For each joint of a skin from `character.skins`, its matrix times its inverse bind."""
        matrices = self.joint_matrices(space)
        return [multiply_matrices(matrices[self.rig.find_joint(name)], inverse_bind)
                for name, inverse_bind in zip(skin["joints"], skin["inverse_binds"])]

    def _root(self, space: Space) -> Transform:
        scale = self.rig.scale, self.rig.scale, self.rig.scale
        if space == "world":
            return Transform(self.position, self.rotation, scale)
        if space == "model":
            return Transform((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), scale)
        raise ValueError(f"no space {space!r}: use 'model' or 'world', or `joints` for local space")


@dataclass(frozen=True)
class Hair:
    """The guide strands of one `hair` part of one actor."""

    actor: str
    part: str
    joint: str  # empty if it is on the actor itself
    id: int  # the actor's
    teleports: int
    position: Vector  # these three take the strands into the world
    rotation: Quaternion
    scale: float
    strands: tuple[tuple[Vector, ...], ...]  # in metres along the joint's axes
    neighbours: tuple[tuple[int, int], ...]  # the two strands that are nearest to each


@dataclass(frozen=True)
class Frame:
    world: str
    subscription: int
    epoch: int
    sequence: int
    tick: int
    time: float
    tick_rate: float
    interval: int  # ticks from one frame to the next
    is_key: bool
    size: int  # of its message, in bytes
    actors: Mapping[str, Actor]  # by name, in ascending order of id
    hair: tuple[Hair, ...] = ()  # in the format "hair", which has no actors
