"""A glTF scene and its cameras in SAPIEN, set up to draw as fast as it can."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch

from race import SkippedError

# Its `minimal` shaders are its fastest that give colour, depth and ids. These are their outputs' smallest formats.
COLOR, PLACE = "Color", "PositionSegmentation"
FORMATS = {COLOR: "r8g8b8a8unorm", "ColorRaw": "r8g8b8a8unorm", PLACE: "r16g16b16a16sint"}

# Its cameras look along x with z up, and glTF's along -z with y up.
TO_GLTF_CAMERA = np.array([[0, -1, 0, 0], [0, 0, 1, 0], [-1, 0, 0, 0], [0, 0, 0, 1]], dtype=np.float32)


class SapienCameras:
    """The poses are set once, and depth and ids stay packed as SAPIEN gives them, so it is timed for drawing alone."""

    def __init__(self, file: Path, world_to_camera: torch.Tensor, fov: float, side: int, on_gpu: bool) -> None:
        try:
            import sapien

            system = sapien.render.RenderSystem()
        except (ImportError, RuntimeError) as error:
            raise SkippedError(f"SAPIEN does not start ({error}); it is `pip install sapien`") from error
        render = sapien.render
        render.set_log_level("error")
        render.set_camera_shader_dir("minimal")
        for name, code in FORMATS.items():
            render.set_picture_format(name, code)
        self.device_name: str = system.device.name
        self._scene = sapien.Scene([system])
        self._scene.set_ambient_light([0.5, 0.5, 0.5])

        def add(component: Any, pose: Any) -> None:
            entity = sapien.Entity()
            entity.add_component(component)
            entity.set_pose(pose)
            self._scene.add_entity(entity)

        # Entities are numbered from 1, so with one for each of the file's nodes the ids are texelink's.
        shapes, _ = render.load_scene(str(file)).flatten()
        for shape in shapes:
            add(render.RenderBodyComponent().attach(shape), sapien.Pose())
        self._cameras = [render.RenderCameraComponent(side, side) for _ in world_to_camera]
        for camera, to_world in zip(self._cameras, world_to_camera.inverse().cpu().numpy(), strict=True):
            camera.set_fovy(math.radians(fov))
            add(camera, sapien.Pose(to_world @ TO_GLTF_CAMERA))
        self._scene.update_render()

        self._group = None
        if on_gpu:
            self._systems = render.RenderSystemGroup([system])
            self._group = self._systems.create_camera_group(self._cameras, [COLOR, PLACE])

    def draw(self) -> list[torch.Tensor]:
        """Return the colours, and the positions in millimetres with the ids after them: both (N, H, W, 4)."""
        if self._group is not None:
            self._group.take_picture()
            return [self._group.get_picture_cuda(name).torch() for name in (COLOR, PLACE)]
        # Groups need CUDA. All the cameras are submitted before the first is waited for.
        for camera in self._cameras:
            camera.take_picture()
        pictures = [[camera.get_picture(name) for camera in self._cameras] for name in (COLOR, PLACE)]
        return [torch.from_numpy(np.stack(batch)) for batch in pictures]
