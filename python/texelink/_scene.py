"""Scenes, drawn by batches of cameras into tensors."""

from __future__ import annotations

import math
import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import numpy.typing as npt

from texelink import _native
from texelink._arrays import TensorLike
from texelink._checks import dtype_name, whole, wholes
from texelink._files import encoded_path, host_image, read_file
from texelink._host import is_plain, to_numpy
from texelink._image import Image, Layout
from texelink._tensor import Tensor, as_array

if TYPE_CHECKING:
    from texelink._context import Context

Output: TypeAlias = Literal["color", "depth", "normal", "ids", "motion"]
Floats: TypeAlias = npt.NDArray[np.float32]

# The channels that each output may have in a tensor. The first is the default, and 0 is no axis for them.
_CHANNELS = {"color": (3, 4), "depth": (0,), "normal": (3, 4), "ids": (0,), "motion": (2,)}
_BATCHES_KEPT = 4
# In the order of the binding.
_PROJECTIONS = ("fov", "half_height", "intrinsics")


class Views(Mapping[str, Tensor]):
    """What `Scene.render` gives: a tensor for each output that was asked for, by attribute or by name.

    They own their memory, so the next render leaves them as they are. All but `color` are sampled at the pixel's
    centre, and are 0 where nothing is hit.
    """

    __module__ = "texelink"

    def __init__(self, tensors: dict[str, Any], layouts: dict[str, Layout]) -> None:
        self._tensors = tensors
        self._layouts = layouts

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of those that it has."""
        return tuple(self._tensors)

    @property
    def color(self) -> Tensor:
        """(N, H, W, 3): the shaded picture, as sRGB in uint8 by default."""
        return self._attribute("color")

    @property
    def depth(self) -> Tensor:
        """(N, H, W) float32: the distance along the camera's axis, in the scene's units."""
        return self._attribute("depth")

    @property
    def normal(self) -> Tensor:
        """(N, H, W, 3) float32: the unit shading normal, in the world."""
        return self._attribute("normal")

    @property
    def ids(self) -> Tensor:
        """(N, H, W) int32: 1 + the index of the node that holds the mesh."""
        return self._attribute("ids")

    @property
    def motion(self) -> Tensor:
        """(N, H, W, 2) float32: the position now less that in the previous frame, in pixels, right and down."""
        return self._attribute("motion")

    def __getitem__(self, output: str) -> Tensor:
        tensor: Tensor = self._tensors[output]
        return tensor

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)

    def __repr__(self) -> str:
        return f"<texelink.Views with {', '.join(f'{name} {tuple(self[name].shape)}' for name in self)}>"

    def _attribute(self, output: str) -> Tensor:
        if output not in self._tensors:
            raise AttributeError(f"{output!r} was not among the outputs of render(), which were {list(self)}")
        return self[output]


class Environment:
    """The light that surrounds a scene, which is also its backdrop. `Context.environment` makes one."""

    __module__ = "texelink"

    def __init__(self, context: Context, light: str | os.PathLike[str] | Image | TensorLike) -> None:
        self._session = context._session
        image, color = None, np.zeros(3, np.float32)
        if isinstance(light, str | os.PathLike):
            image = read_file(light, "hwc", {})
        elif is_plain(light) and np.shape(light) in ((), (3,)):
            color[:] = to_numpy(light, "environment()")
        else:
            image = host_image(light, "hwc")
        self._native = _native.create_environment(self._session, image, color.tolist())


class _Batch(NamedTuple):
    """The images that one kind of render draws into."""

    native: _native.Views
    images: dict[str, Image]


class Scene:
    """Geometry, materials and lights on a context's device. `Context.load_scene` makes one.

    Space is glTF's: right-handed, with y up. A matrix is for column vectors, so its last column is the translation. A
    node or an animation is given by its index or its name.
    """

    __module__ = "texelink"

    def __init__(self, context: Context, path: str | os.PathLike[str], allow_outside: bool, shadow_size: int) -> None:
        self._context = context
        self._session = context._session
        self._native, omissions = _native.load_scene(
            self._session, encoded_path(path), bool(allow_outside), whole(shadow_size, "shadow_size")
        )
        self._node_names = tuple(self._native.node_names())
        self._animation_names = tuple(self._native.animation_names())
        self._batches: dict[tuple[object, ...], _Batch] = {}  # From the one that was used longest ago.
        self._lock = threading.Lock()
        for omission in omissions:
            warnings.warn(omission, stacklevel=3)

    @property
    def context(self) -> Context:
        """The context that it belongs to."""
        return self._context

    @property
    def node_names(self) -> tuple[str, ...]:
        """For each node, in the file's order. The id of a node in `Views.ids` is 1 + its index."""
        return self._node_names

    @property
    def node_parents(self) -> tuple[int, ...]:
        """For each node, the index of its parent, or -1."""
        return tuple(self._native.node_parents())

    @property
    def animation_names(self) -> tuple[str, ...]:
        """For each animation, in the file's order."""
        return self._animation_names

    def __repr__(self) -> str:
        return f"<texelink.Scene of {len(self._node_names)} nodes on {self._context.device}>"

    def rest_poses(self) -> Floats:
        """(nodes, 4, 4): the matrix from each node's space to its parent's, as the file has it."""
        poses = np.empty((len(self._node_names), 4, 4), np.float32)
        self._native.rest_poses(poses)
        return poses

    def set_poses(self, poses: TensorLike, nodes: int | str | Iterable[int | str] | None = None) -> None:
        """Places nodes, with their children, for all the cameras of later renders.

        Args:
            poses: (n, 4, 4), or (4, 4) for one node: the matrix from each node's space to its parent's.
            nodes: Those n nodes. By default, all of them in order.
        """
        matrices = self._matrices(poses, "poses")
        if nodes is None:
            indices = list(range(len(self._node_names)))
        else:
            given: Any = nodes.tolist() if hasattr(nodes, "tolist") else nodes
            several = isinstance(given, Iterable) and not isinstance(given, str)
            indices = [_index_of(node, self._node_names, "node") for node in (given if several else [given])]
        if len(matrices) != len(indices):
            raise ValueError(f"there are {len(matrices)} poses for {len(indices)} nodes; nodes= says which to move")
        self._native.set_poses(indices, matrices)

    def set_weights(self, node: int | str, weights: TensorLike) -> None:
        """Blends a node's morph targets, with a weight for each."""
        values = self._floats(weights, "weights").reshape(-1)
        self._native.set_weights(_index_of(node, self._node_names, "node"), values.tolist())

    def set_time(self, seconds: float, animation: int | str | None = None) -> None:
        """Poses the nodes as an animation has them at a time.

        With none named, all play, except those that would move what an earlier one does. Each stays at its end.
        """
        self._native.set_time(float(seconds), self._animation(animation))

    def duration(self, animation: int | str | None = None) -> float:
        """The last time, in seconds, of what `set_time` would play."""
        return self._native.duration(self._animation(animation))

    def stop(self) -> None:
        """Puts what `set_time` has moved back to rest."""
        self._native.stop()

    def bounds(self) -> Floats:
        """(2, 3): the lowest and the highest corner of a box around all that is drawn, as it is posed now."""
        return np.array(self._native.bounds(), np.float32)

    def render(
        self,
        world_to_camera: TensorLike,
        *,
        size: Sequence[int],
        fov: float | TensorLike | None = None,
        intrinsics: TensorLike | None = None,
        half_height: float | TensorLike | None = None,
        near: float = 0,
        far: float = 0,
        outputs: Output | Iterable[Output] | None = None,
        layout: Literal["hwc", "chw"] = "hwc",
        dtype: Any = None,
        out: Mapping[str, TensorLike] | None = None,
        previous: TensorLike | None = None,
        samples: int = 1,
        environment: Environment | None = None,
        environment_gain: float = 1,
        environment_turn: float = 0,
        backdrop_blur: float = 0,
        light_gain: float = 1,
        exposure: float = 0,
        tone_map: bool = True,
    ) -> Views:
        """Draws the scene with N cameras at once, into tensors on the context's device.

        Give one of `fov`, `intrinsics` and `half_height`, for all the cameras or for each. The default is `fov=45`.

        Args:
            world_to_camera: (N, 4, 4) from any library, or (4, 4) for a batch of one. A camera looks along its -z,
                with +y up. `texelink.look_at` makes these.
            size: (width, height).
            fov: The vertical field of view, in degrees.
            intrinsics: (fx, fy, cx, cy) or a 3x3 matrix of them, in pixels from the image's top left corner. Add 0.5 to
                OpenCV's cx and cy.
            half_height: For parallel rays: half the height of the view, in the scene's units.
            near: The near plane. By default it is as near as the scene's size allows.
            far: The far plane. By default it is behind the whole scene.
            outputs: Of "color", "depth", "normal", "ids" and "motion". By default those of `out`, or else "color".
            layout: "chw" puts the channels of `color`, `normal` and `motion` before the rows.
            dtype: Of `color`. As floats it runs from 0 to 1.
            out: Tensors of any library's to fill, by the output's name; or the `Views` of an earlier call.
            previous: For `motion`, the cameras of the previous frame, in which the scene stood as it does now. By
                default that frame is the last render with the same cameras' count, size, outputs and samples.
            samples: Of `color`, for each pixel: 1, 4, 9 or 16.
            environment: From `Context.environment`. By default it is a grey studio.
            environment_gain: Multiplies its light.
            environment_turn: About the y axis, in degrees.
            backdrop_blur: From 0 to 1.
            light_gain: Multiplies the file's own lights. Blender's need about 1 / 683.
            exposure: In stops.
            tone_map: False gives the light itself, as linear float32.
        """
        width, height = wholes(size, "size", range(2, 3), least=1)
        poses = self._matrices(world_to_camera, "world_to_camera")
        projection, lenses = self._lenses(len(poses), fov=fov, half_height=half_height, intrinsics=intrinsics)
        cameras = _native.Cameras(poses, projection, lenses, float(near), float(far))
        earlier = None
        if previous is not None:
            old_poses = self._matrices(previous, "previous")
            if len(old_poses) != len(poses):
                raise ValueError(f"previous has {len(old_poses)} cameras, and world_to_camera {len(poses)}")
            earlier = _native.Cameras(old_poses, projection, lenses, float(near), float(far))
        if layout not in ("hwc", "chw"):
            raise ValueError(f"layout is 'hwc' or 'chw', not {layout!r}")
        if out is not None and not isinstance(out, Mapping):
            raise TypeError("out takes a dictionary, such as {'depth': tensor}, or the Views of an earlier call")
        names = _output_names(outputs, out or {})
        for name, tensor in (out or {}).items():
            self._check_target(name, tensor, (len(poses), height, width), layout)
        layouts: dict[str, Layout] = {name: layout if _CHANNELS[name][0] else "nhw" for name in names}
        color_type = None if dtype is None else dtype_name(dtype)
        shading = [environment_gain, math.radians(environment_turn), backdrop_blur, light_gain, exposure]
        sky = self._sky(environment)

        with self._lock:
            batch = self._batch(
                width, height, len(poses), tuple(sorted(names)), not tone_map, whole(samples, "samples")
            )
            batch.native.render(cameras, earlier, sky, [float(number) for number in shading], bool(tone_map))
            tensors = {name: _take(batch.images[name], name, layouts[name], color_type, out or {}) for name in names}
        return Views(tensors, layouts)

    def _floats(self, source: TensorLike, what: str) -> Floats:
        return to_numpy(source, what, self._session).astype(np.float32, order="C", copy=False)

    def _matrices(self, source: TensorLike, what: str) -> Floats:
        matrices = self._floats(source, what)
        if matrices.shape[-2:] != (4, 4) or matrices.ndim > 3 or matrices.size == 0:
            raise ValueError(f"{what} takes the shape (N, 4, 4), with N at least 1, not {matrices.shape}")
        return matrices.reshape(-1, 4, 4)

    def _lenses(self, count: int, **choices: TensorLike | None) -> tuple[int, Floats]:
        """The kind of projection, and four numbers for each camera."""
        given = {kind: value for kind, value in choices.items() if value is not None} or {"fov": 45}
        if len(given) > 1:
            raise TypeError(f"render() takes only one of {' and '.join(given)}")
        [(kind, value)] = given.items()
        numbers = self._floats(value, kind)
        shape = numbers.shape
        if kind == "fov":
            if not np.all((numbers > 0) & (numbers < 180)):
                raise ValueError(f"fov is in degrees, between 0 and 180, not {numbers}")
            numbers = np.radians(numbers)
        if kind != "intrinsics":
            numbers = np.repeat(numbers[..., np.newaxis], 4, axis=-1)
        elif shape[-2:] == (3, 3):
            if not np.allclose(numbers[..., [0, 1, 2, 2, 2], [1, 0, 0, 1, 2]], [0, 0, 0, 0, 1], atol=1e-5):
                raise ValueError("a matrix of intrinsics is [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; is it transposed?")
            numbers = numbers[..., [0, 1, 0, 1], [0, 1, 2, 2]]
        if numbers.shape not in ((4,), (1, 4), (count, 4)):
            each = "(fx, fy, cx, cy) or a 3x3 matrix" if kind == "intrinsics" else "one number"
            raise ValueError(f"{kind} takes {each}, or one for each of the {count} cameras, not the shape {shape}")
        return _PROJECTIONS.index(kind), np.ascontiguousarray(np.broadcast_to(numbers, (count, 4)))

    def _check_target(self, name: str, tensor: TensorLike, extent: tuple[int, int, int], layout: str) -> None:
        """A conversion would resize the pictures to fit, or round ids."""
        array = as_array(self._session, tensor, f"out[{name!r}]")
        axis = 1 if layout == "chw" else 3
        shapes = [(*extent[:axis], count, *extent[axis:]) if count else extent for count in _CHANNELS[name]]
        if tuple(array.shape) not in shapes:
            raise ValueError(f"out[{name!r}] has the shape {tuple(array.shape)}, and must have {shapes[0]}")
        if name == "ids" and array.dtype not in ("int32", "uint32", "int64", "uint64"):
            raise TypeError(f"out['ids'] must hold int32 or int64, not {array.dtype}")
        if name not in ("color", "ids") and "float" not in array.dtype:
            raise TypeError(f"out[{name!r}] must hold floats, not {array.dtype}")

    def _sky(self, environment: Environment | None) -> _native.Environment | None:
        if environment is None:
            return None
        if not isinstance(environment, Environment):
            raise TypeError(f"environment takes what Context.environment() gives, not {type(environment).__name__}")
        if environment._session is not self._session:
            raise ValueError("the environment belongs to another context")
        return environment._native

    def _animation(self, animation: int | str | None) -> int | None:
        return None if animation is None else _index_of(animation, self._animation_names, "animation")

    def _batch(self, width: int, height: int, count: int, names: tuple[str, ...], floats: bool, samples: int) -> _Batch:
        key = (width, height, count, names, floats, samples)
        batch = self._batches.pop(key, None)
        if batch is None:
            native = self._native.views(width, height, count, names, floats, samples)
            batch = _Batch(native, {name: Image(self._context, native.image(name)) for name in names})
        self._batches[key] = batch
        if len(self._batches) > _BATCHES_KEPT:
            # One that has a previous frame to remember is the last to go.
            others = list(self._batches)[:-1]
            del self._batches[min(others, key=lambda other: "motion" in self._batches[other].images)]
        return batch


def _index_of(item: int | str, names: tuple[str, ...], what: str) -> int:
    if not isinstance(item, str):
        if whole(item, what) >= len(names):
            raise ValueError(f"the scene has {len(names)} {what}s, and so none with the index {item}")
        return int(item)
    if names.count(item) != 1:
        raise ValueError(f"the scene has {names.count(item) or 'no'} {what}s named {item!r}; see its {what}_names")
    return names.index(item)


def _output_names(outputs: str | Iterable[str] | None, out: Mapping[str, object]) -> list[str]:
    if outputs is None:
        outputs = list(out) or "color"
    names = list(dict.fromkeys([outputs] if isinstance(outputs, str) else outputs))
    for name in names:
        if name not in get_args(Output):
            raise ValueError(f"there is no output {name!r}; there are {', '.join(get_args(Output))}")
    for name in out.keys() - set(names):
        raise ValueError(f"out has {name!r}, which is not among the outputs")
    return names


def _take(image: Image, name: str, layout: Layout, color_type: str | None, out: Mapping[str, TensorLike]) -> Any:
    channels = _CHANNELS[name][0]
    dtype = color_type if name == "color" else None
    if name in out:
        return image.tensor(layout, dtype=dtype, out=out[name])
    return image.tensor(layout, dtype="int32" if name == "ids" else dtype, channels=channels or 1)


def look_at(eye: TensorLike, target: TensorLike = (0, 0, 0), up: TensorLike = (0, 1, 0)) -> Floats:
    """World-to-camera matrices for `Scene.render`, of cameras at `eye` that look at `target`.

    Each argument is a point or N of them, and the result is (4, 4) or (N, 4, 4). Looking along `up` is allowed.
    """
    points = [to_numpy(point, what) for what, point in [("eye", eye), ("target", target), ("up", up)]]
    if any(point.shape[-1:] != (3,) for point in points):
        raise ValueError(f"look_at() takes points of three numbers, not the shapes {[p.shape for p in points]}")
    aims = np.stack(np.broadcast_arrays(*points), axis=-2).astype(np.float32, order="C")
    poses = np.empty((*aims.shape[:-2], 4, 4), np.float32)
    _native.look_at(aims.reshape(-1, 3, 3), poses.reshape(-1, 4, 4))
    return poses
