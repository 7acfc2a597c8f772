"""The 3D scene: paths, the moving tongue and lips, the palate and the bite plane."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice, check_range
from artic.core.recording import in_space
from artic.viz import shapes
from artic.viz.clips import Clip
from artic.viz.colouring import Colouring, colour_paths
from artic.viz.colours import BONE, CURVES, INK, MUTED
from artic.viz.graphics import require_graphics

_MAX_PATH_SAMPLES = 30_000
_THICKNESS = {"tongue": 0.62, "lips": 0.3, "jaw": 0.15}
_TRAIL = 0.3  # seconds
_PALATE_HALF_WIDTH = 7.0
_NEEDLE = 4.5  # mm on each side of a sensor


class Scene:
    """A clip in 3D. Use it in a ``with`` block; ``plotter`` is the pyvista plotter.

    Parameters
    ----------
    clip
        From `read_clip`.
    view
        "oblique", "side", "top" or "front". By default "side" for 2-D data, else "oblique".
    colour, phones
        Colour the paths by "sensor", "time", "speed" or "phone", and then which phones.
    orientations
        Draw a needle along each sensor.
    time
        The moment to show first. By default the one with the most typical pose.
    size
        Width and height, in pixels.
    moving
        Draw the whole paths faintly, and the last 0.3 s of them boldly.
    window
        Prepare for `show`.

    Raises
    ------
    NoGraphicsError
        If this machine cannot render.
    """

    def __init__(
        self,
        clip: Clip,
        *,
        view: str | None = None,
        colour: str | None = None,
        phones: Sequence[str] | None = None,
        orientations: bool = False,
        time: float | None = None,
        size: tuple[int, int] = (1800, 1200),
        moving: bool = False,
        window: bool = False,
    ) -> None:
        for pixels in size:
            check_range("size", pixels, 120, 8000)
        self._first_time = clip.typical_time() if time is None else time
        check_range("time", self._first_time, clip.start, clip.end)
        if orientations and clip.recording.orientations is None:
            raise InputError(f"{clip.title} holds no sensor orientations. Draw it without them.")
        colouring = colour_paths(clip, colour, phones)
        require_graphics(window=window)
        import pyvista as pv

        from artic.viz.stage import VIEWS, Stage

        view = view or ("side" if clip.is_flat else "oblique")
        check_choice("view", view, VIEWS)
        self.clip, self._colouring = clip, colouring
        self._radius = float(np.ptp(clip.box, axis=0).max()) / 85
        with pv.vtk_verbosity("error"):  # VTK warns about each kind of window that it tries
            self._stage = Stage(clip, size, off_screen=not window)
        self.plotter = self._stage.plotter
        self._add_paths(colouring, moving)
        self._add_roof()
        self._add_pose(orientations, moving)
        self._stage.add_key(colouring)
        self._stage.write(clip.title, 0.02, 0.96, 16)
        letters = {c for tier in clip.tiers.values() for _, _, label in tier for c in label}
        self._clock = self._stage.write("".join(letters), 0.02, 0.035, colour=MUTED)
        self._stage.look(view)
        self.move_to(self._first_time)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.plotter.close()

    def move_to(self, time: float) -> None:
        """Put the sensors, tongue and lips where they are at a time. What is missing vanishes."""
        from artic.viz.stage import join_lines, plain

        sample, pose = self.clip.sample_at(time), self.clip.pose(time) + self._stage.lift
        present = np.isfinite(pose.sum(axis=1))
        for ball, point, is_present in zip(self._balls, np.nan_to_num(pose), present, strict=True):
            ball.position, ball.visibility = point, bool(is_present)
        for curve, actor in zip(self.clip.curves, self._tubes, strict=True):
            radius = self._radius * _THICKNESS[curve.part]
            whole = present[list(curve.sensors)].all()
            _refill(actor, join_lines([curve.through(pose)]).tube(radius=radius) if whole else None)
        if self._needles:
            assert self.clip.recording.orientations is not None
            reach = _NEEDLE * in_space(self.clip.recording.orientations[sample or 0])
            ends = np.stack([pose - reach, pose + reach], axis=1)
            lines = [line for line in ends if np.isfinite(line).all()]
            _refill(
                self._needles, join_lines(lines).tube(radius=self._radius / 5) if lines else None
            )
        if self._trails:
            self._trails.position = 0.7 * self._stage.lift
            last = -1 if sample is None else sample
            span = slice(max(0, last - round(_TRAIL * self.clip.recording.rate)), last + 1)
            _refill(self._trails, path_mesh(self.clip.positions[span], self._colouring.rgb[span]))
        self._clock.input = plain(" · ".join([f"{time:.3f} s", *self.clip.labels_at(time)]))

    def render(self) -> Array:
        """Return the picture as (height, width, 3) bytes."""
        self.plotter.render()
        return np.asarray(self.plotter.screenshot())

    def show(self) -> None:
        """Open the window, with a time slider and a key for each view, until it is closed."""
        clip, stage = self.clip, self._stage
        slider = self.plotter.add_slider_widget(
            self.move_to, (clip.start, clip.end), value=self._first_time, pointa=(0.3, 0.035),
            pointb=(0.97, 0.035), color=MUTED, interaction_event="always", slider_width=0.035,
            tube_width=0.014,
        ).GetRepresentation()  # fmt: skip
        slider.ShowSliderLabelOff()
        slider.SetEndCapLength(0)
        slider.SetEndCapWidth(0)
        slider.SetSliderLength(0.015)
        slider.GetTubeProperty().SetColor(0.8, 0.8, 0.8)

        def step(seconds: float) -> None:
            slider.SetValue(slider.GetValue() + seconds)
            self.move_to(slider.GetValue())

        def bind(key: str, action: Any, argument: object) -> None:
            self.plotter.clear_events_for_key(key)
            self.plotter.add_key_event(key, lambda: (action(argument), self.plotter.render()))

        for key, view in [("o", "oblique"), ("i", "side"), ("t", "top")]:
            bind(key, stage.look, view)
        bind("Left", step, -0.01)
        bind("Right", step, 0.01)
        stage.write("← →: step · o: oblique · i: side · t: top · q: quit", 0.6, 0.96, 13, MUTED)
        self.plotter.enable_terrain_style(mouse_wheel_zooms=True)
        self.plotter.iren.style.AddObserver("EndInteractionEvent", lambda *_: stage.relabel())
        self.plotter.show(title=clip.title)

    def _add_paths(self, colouring: Colouring, moving: bool) -> None:
        positions, step = shapes.thin(self.clip.positions, _MAX_PATH_SAMPLES)
        rgb, see_through = colouring.rgb[::step], moving and not self.plotter.off_screen
        pale = moving and not see_through  # which films render faster
        if (mesh := path_mesh(positions, 1 - 0.3 * (1 - rgb) if pale else rgb)) is not None:
            thin = moving or self.clip.end - self.clip.start > 20
            self._add_coloured(mesh, 1.2 if thin else 1.7).prop.opacity = 0.3 if see_through else 1

    def _add_coloured(self, mesh: Any, width: float) -> Any:
        width *= self._stage.unit
        return self.plotter.add_mesh(
            mesh, scalars="rgb", rgb=True, line_width=width, point_size=1.5 * width, lighting=False
        )

    def _add_roof(self) -> None:
        import pyvista as pv

        clip = self.clip
        if clip.roof is not None:
            line = pv.lines_from_points(clip.roof)
            self.plotter.add_mesh(line.tube(radius=0.4 * self._radius), color=BONE, ambient=0.3)
            if not clip.is_flat:
                across = np.array([0, _PALATE_HALF_WIDTH, 0])
                band = line.translate(-across).extrude(2 * across, capping=False)
                self.plotter.add_mesh(band, color=BONE, opacity=0.16, lighting=False)
        if clip.bite_plane:
            (back, right, _), (front, left, _) = clip.box
            corners = [(back, right, 0), (front, right, 0), (front, left, 0), (back, left, 0)]
            self._stage.add_lines([[*corners, corners[0]]], MUTED, 1.2)
            plane = pv.PolyData(np.array(corners, float), faces=[4, 0, 1, 2, 3])
            self.plotter.add_mesh(plane, color=MUTED, opacity=0.08, lighting=False)

    def _add_pose(self, orientations: bool, moving: bool) -> None:
        import pyvista as pv

        def add(colour: str) -> Any:
            ball = pv.Sphere(radius=1.25 * self._radius, theta_resolution=20, phi_resolution=20)
            actor = self.plotter.add_mesh(ball, color=colour, ambient=0.35, diffuse=0.75)
            actor.prop.interpolation = "phong"
            return actor

        sensors = self.clip.recording.sensors
        if self._colouring.key or self._colouring.scale:  # Colour then says something else.
            self._balls = [add(MUTED) for _ in sensors]
            pose = self.clip.centres if moving else self.clip.pose(self._first_time)
            self._stage.anchors = np.where(np.isnan(pose), self.clip.centres, pose)
        else:
            self._balls = [add(self.clip.colours[name]) for name in sensors]
        self._tubes = [add(CURVES[curve.part]) for curve in self.clip.curves]
        self._needles = add(INK) if orientations else None
        seed = path_mesh(self.clip.centres[None], self._colouring.rgb[:1])
        self._trails = self._add_coloured(seed, 2.6) if moving else None


def path_mesh(positions: Array, rgb: Array) -> Any:
    """Return (time, sensor, 3) paths as a mesh that never crosses a gap, or None if all is gap."""
    import pyvista as pv

    present = np.isfinite(positions.sum(axis=2)).T
    if not present.any():
        return None
    index = np.cumsum(present).reshape(present.shape) - 1
    firsts = index[:, :-1][present[:, :-1] & present[:, 1:]]
    alone = np.setdiff1d(index[present], [firsts, firsts + 1])
    mesh = pv.PolyData(
        positions.transpose(1, 0, 2)[present],
        lines=np.column_stack([0 * firsts + 2, firsts, firsts + 1]).ravel()
        if len(firsts)
        else None,
        verts=np.column_stack([0 * alone + 1, alone]).ravel() if len(alone) else None,
    )
    mesh.point_data["rgb"] = (255 * rgb.transpose(1, 0, 2)[present]).round().astype(np.uint8)
    return mesh


def _refill(actor: Any, mesh: Any) -> None:
    actor.visibility = mesh is not None
    if mesh is not None:
        actor.mapper.SetInputData(mesh)
