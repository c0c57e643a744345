"""Scenes of flat squares, whose pictures can be worked out by hand."""

import base64
import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import texelink

TEA_SET = Path(__file__).resolve().parents[2] / "assets" / "tea_set" / "tea_set_01_1k.gltf"
WIDTH, HEIGHT = 32, 24
SIZE = (WIDTH, HEIGHT)
ALL = ["color", "depth", "normal", "ids", "motion"]


def write_squares(path):
    """Node 0 is a square from -1 to 1, facing +z. Node 1, a quarter of its size, floats at (0.5, 0.5, 1)."""
    arrays = [
        np.float32([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, -1, 0], [1, 1, 0], [-1, 1, 0]]),
        np.float32([0, 2]),
        np.float32([[0.5, 0.5, 1], [0.5, 0.5, 2]]),
    ]
    unlit = {"KHR_materials_unlit": {}}
    file = {
        "asset": {"version": "2.0"},
        "extensionsUsed": list(unlit),
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [
            {"name": "wall", "mesh": 0},
            {"name": "tile", "mesh": 0, "translation": [0.5, 0.5, 1], "scale": [0.25] * 3},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.25, 0.125, 1]}, "extensions": unlit}],
        "animations": [
            {
                "name": "approach",
                "samplers": [{"input": 1, "output": 2}],
                "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
            }
        ],
        "buffers": [
            {"uri": "data:application/octet-stream;base64," + base64.b64encode(a).decode(), "byteLength": a.nbytes}
            for a in arrays
        ],
        "bufferViews": [{"buffer": k, "byteLength": a.nbytes} for k, a in enumerate(arrays)],
        "accessors": [
            {"bufferView": k, "componentType": 5126, "count": len(a), "type": "VEC3" if a.ndim == 2 else "SCALAR"}
            for k, a in enumerate(arrays)
        ],
    }
    path.write_text(json.dumps(file))
    return path


@pytest.fixture(scope="module")
def loaded(context, tmp_path_factory):
    return context.load_scene(write_squares(tmp_path_factory.mktemp("scène 1") / "squares.gltf"))


@pytest.fixture
def scene(loaded):
    yield loaded
    loaded.stop()
    loaded.set_poses(loaded.rest_poses())


def cameras_at(*eyes):
    """They look along -z."""
    matrices = np.tile(np.eye(4, dtype=np.float32), (len(eyes), 1, 1))
    matrices[:, :3, 3] = -np.float32(eyes)
    return matrices


def cast(eye, lens, tile=(0.5, 0.5, 1), parallel=False):
    """Depth and ids, from the ray through each pixel's centre."""
    fx, fy, cx, cy = lens
    right, down = np.meshgrid((np.arange(WIDTH) + 0.5 - cx) / fx, (np.arange(HEIGHT) + 0.5 - cy) / fy)
    depth, ids = np.zeros((HEIGHT, WIDTH)), np.zeros((HEIGHT, WIDTH), int)
    for number, (x, y, z), half in [(1, (0, 0, 0), 1), (2, tile, 0.25)]:
        reach = 1 if parallel else eye[2] - z
        hit = (abs(eye[0] + reach * right - x) < half) & (abs(eye[1] - reach * down - y) < half)
        depth[hit], ids[hit] = eye[2] - z, number
    return depth, ids


def lens_of(fov):
    focal = HEIGHT / 2 / math.tan(math.radians(fov) / 2)
    return focal, focal, WIDTH / 2, HEIGHT / 2


def assert_sees(views, index, expected):
    assert set(np.unique(expected[1])) == {0, 1, 2}
    assert_array_equal(np.asarray(views.ids)[index], expected[1])
    assert_allclose(np.asarray(views.depth)[index], expected[0], rtol=1e-5)


def test_a_batch_of_cameras_gives_tensors(context, scene):
    eyes = [(0, 0, 4), (0.3, -0.2, 5), (-0.4, 0.1, 3.5)]
    poses = torch.from_numpy(cameras_at(*eyes)).to(context.device)
    views = scene.render(poses, fov=45, size=SIZE, outputs=ALL)
    tensors = {name: torch.from_dlpack(tensor) for name, tensor in views.items()}
    assert {name: (tuple(t.shape), t.dtype) for name, t in tensors.items()} == {
        "color": ((3, HEIGHT, WIDTH, 3), torch.uint8),
        "depth": ((3, HEIGHT, WIDTH), torch.float32),
        "normal": ((3, HEIGHT, WIDTH, 3), torch.float32),
        "ids": ((3, HEIGHT, WIDTH), torch.int32),
        "motion": ((3, HEIGHT, WIDTH, 2), torch.float32),
    }
    assert {t.device for t in tensors.values()} == {torch.device(context.device)}
    for index, eye in enumerate(eyes):
        assert_sees(views, index, cast(eye, lens_of(45)))
    hit = np.asarray(views.ids) > 0
    assert_allclose(np.asarray(views.normal), hit[..., None] * [0, 0, 1], atol=1e-6)


def test_each_kind_of_lens(scene):
    eye = (0.1, 0.1, 4)
    poses = cameras_at(eye, eye)

    def render(**lens):
        return scene.render(poses, size=SIZE, outputs=["depth", "ids"], **lens)

    assert_sees(render(fov=torch.tensor([45, 60])), 1, cast(eye, lens_of(60)))
    lens = (31, 22, 12.3, 14.1)
    assert_sees(render(intrinsics=lens), 1, cast(eye, lens))
    assert_sees(render(intrinsics=np.array([[31, 0, 12.3], [0, 22, 14.1], [0, 0, 1]])), 0, cast(eye, lens))
    assert_sees(render(half_height=1.5), 0, cast(eye, (8, 8, 16, 12), parallel=True))
    assert set(np.unique(render(near=3.5).ids)) == {0, 1}
    assert set(np.unique(render(far=3.5).ids)) == {0, 2}


def test_look_at_is_for_column_vectors():
    poses = texelink.look_at(torch.tensor([[3.0, 0, 0], [0, 1, 5]]), target=(0, 1, 0))
    assert_allclose(poses[1], cameras_at((0, 1, 5))[0], atol=1e-6)
    assert_allclose(poses[0] @ [0, 1, 0, 1], [0, 0, -math.sqrt(10), 1], atol=1e-6)
    assert texelink.look_at((1, 2, 3)).shape == (4, 4)


def test_colour_and_light(context, scene):
    pose = cameras_at((0, 0, 4))
    sky = context.environment((0.125, 0.5, 2))
    light = np.asarray(scene.render(pose, size=SIZE, environment=sky, tone_map=False, exposure=1, layout="chw").color)
    assert light.shape == (1, 3, HEIGHT, WIDTH)
    assert_allclose(light[0, :, 12, 16], [1, 0.5, 0.25], rtol=1e-5)
    assert_allclose(light[0, :, 0, 0], [0.25, 1, 4], rtol=2e-3)

    # Below its knee, the tone curve only takes 0.04 away.
    codes = 255 * (1.055 * (np.array([0.5, 0.25, 0.125]) - 0.04) ** (1 / 2.4) - 0.055)
    assert_allclose(np.asarray(scene.render(pose, size=SIZE).color)[0, 12, 16], codes, atol=1)
    halves = torch.from_dlpack(scene.render(pose, size=SIZE, dtype=torch.float16).color)
    assert_allclose(255 * halves[0, 12, 16].float().cpu(), codes, atol=1)

    panorama = torch.zeros(16, 32, 3)
    panorama[:, 8:24, 0] = 1  # Its middle is +z, behind the camera.
    sky = context.environment(panorama)
    reds = [
        np.asarray(scene.render(pose, size=SIZE, environment=sky, environment_turn=turn, tone_map=False).color)
        for turn in (0, 180)
    ]
    assert_allclose([red[0, 0, 0, 0] for red in reds], [0, 1], atol=1e-2)


def test_nodes_move_by_tensors_and_by_animation(context, scene):
    eye = (0.05, 0.05, 4)

    def render():
        return scene.render(cameras_at(eye), size=SIZE, outputs=["depth", "ids"])

    assert (scene.node_names, scene.node_parents, scene.animation_names) == (("wall", "tile"), (-1, -1), ("approach",))
    poses = torch.from_numpy(scene.rest_poses()).to(context.device)
    poses[1, :3, 3] = torch.tensor([-0.5, 0.2, 1.5])
    scene.set_poses(poses)
    assert_sees(render(), 0, cast(eye, lens_of(45), tile=(-0.5, 0.2, 1.5)))
    assert_allclose(scene.bounds(), [[-1, -1, 0], [1, 1, 1.5]])

    with pytest.raises(ValueError, match="transposed"):
        scene.set_poses([scene.rest_poses()[1], poses[1].T], nodes=["tile", 0])
    assert_sees(render(), 0, cast(eye, lens_of(45), tile=(-0.5, 0.2, 1.5)))

    scene.set_time(0.5, "approach")
    assert scene.duration() == 2
    assert_sees(render(), 0, cast(eye, lens_of(45), tile=(0.5, 0.5, 1.25)))


def test_motion_is_since_the_last_render_or_the_cameras_given(scene):
    def motion(x, **more):
        views = scene.render(cameras_at((x, 0, 4)), size=SIZE, outputs=["motion"], **more)
        return np.asarray(views.motion)[0, 14, 14]

    pixels_a_unit = lens_of(45)[0] / 4
    motion(0)
    for count in range(1, 7):
        scene.render(cameras_at(*[(0, 0, 4)] * count), size=(4, 4), outputs="ids")
    assert_allclose(motion(0.1), [-0.1 * pixels_a_unit, 0], atol=1e-3)
    assert_allclose(motion(0.1, previous=cameras_at((0.1, 0.2, 4))), [0, -0.2 * pixels_a_unit], atol=1e-3)


def test_results_outlive_the_next_render_and_the_scene(context, tmp_path):
    scene = context.load_scene(write_squares(tmp_path / "squares.gltf"))
    first = scene.render(cameras_at((0, 0, 4)), size=SIZE, outputs=["depth", "ids"])
    scene.render(cameras_at((0, 0, 9)), size=SIZE, outputs=["ids", "depth"])
    assert len(scene._batches) == 1
    del scene
    assert_sees(first, 0, cast((0, 0, 4), lens_of(45)))


def test_out_is_filled_in_place(scene):
    eye = (0, 0, 4)
    rgbd, ids = torch.zeros(1, 4, HEIGHT, WIDTH), np.zeros((1, HEIGHT, WIDTH), np.int64)
    out = {"color": rgbd[:, :3], "depth": rgbd[:, 3], "ids": ids}
    views = scene.render(cameras_at(eye), size=SIZE, layout="chw", out=out)
    assert views.ids is ids
    assert_sees(views, 0, cast(eye, lens_of(45)))
    assert 0.5 < rgbd[0, 0, 12, 16] < 1

    views = scene.render(cameras_at((0, 0, 9)), size=SIZE, outputs=["depth", "ids"])
    scene.render(cameras_at(eye), size=SIZE, out=views)
    assert_sees(views, 0, cast(eye, lens_of(45)))


@pytest.mark.parametrize(
    ("error", "words", "wrong"),
    [
        (ValueError, "transposed", {"world_to_camera": cameras_at((0, 0, 4)).transpose(0, 2, 1)}),
        (ValueError, r"\(N, 4, 4\)", {"world_to_camera": np.zeros((2, 3, 4))}),
        (ValueError, r"\(N, 4, 4\)", {"world_to_camera": np.zeros((0, 4, 4))}),
        (TypeError, "world_to_camera", {"world_to_camera": "front"}),
        (ValueError, "degrees", {"fov": 180}),
        (ValueError, "each of the 1 cameras", {"fov": [40, 50]}),
        (TypeError, "only one", {"fov": 40, "half_height": 1}),
        (ValueError, "no output 'rgb'", {"outputs": ["rgb"]}),
        (ValueError, "an output", {"outputs": []}),
        (ValueError, "size", {"size": (0, 4)}),
        (ValueError, "must have", {"out": {"depth": np.zeros((1, WIDTH, HEIGHT), np.float32)}}),
        (TypeError, "int32", {"out": {"ids": np.zeros((1, HEIGHT, WIDTH), np.uint8)}}),
        (ValueError, "not among", {"outputs": "ids", "out": {"depth": np.zeros((1, HEIGHT, WIDTH), np.float32)}}),
        (TypeError, "Context.environment", {"environment": "forest.exr"}),
    ],
)
def test_a_wrong_argument_is_named(scene, error, words, wrong):
    with pytest.raises(error, match=words):
        scene.render(**{"world_to_camera": cameras_at((0, 0, 4)), "size": SIZE} | wrong)
    views = scene.render(cameras_at((0, 0, 4)), size=SIZE, outputs="depth")
    with pytest.raises(AttributeError, match="'ids' was not among"):
        _ = views.ids


def test_a_bad_file_is_an_error(context, tmp_path):
    with pytest.raises(texelink.Error, match=r"absent\.gltf"):
        context.load_scene(tmp_path / "absent.gltf")
    (tmp_path / "cut.gltf").write_text(TEA_SET.read_text()[:500])
    with pytest.raises(texelink.Error, match=r"cut\.gltf"):
        context.load_scene(tmp_path / "cut.gltf")
