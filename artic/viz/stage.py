"""What stands around the 3D scene: the ruled box, the camera and the writing."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pyvista as pv
from matplotlib.ticker import MaxNLocator

from artic.core.arrays import Array
from artic.viz.clips import Clip
from artic.viz.colouring import Colouring
from artic.viz.colours import BONE, CURVES, FAINT, INK, MUTED, SEQUENTIAL
from artic.viz.fonts import font_file
from artic.viz.naming import place_names
from artic.viz.shapes import axis_titles

# From where the camera looks, and which way is then up in the picture.
VIEWS = {
    "oblique": ((0.72, -1.0, 0.42), (0, 0, 1)),
    "side": ((0.0, -1.0, 0.0), (0, 0, 1)),
    "top": ((0.0, 0.0, 1.0), (0, 1, 0)),
    "front": ((1.0, 0.0, 0.0), (0, 0, 1)),
}
_KEY_START = 0.83
_FRAME = np.array([[0.11, 0.14], [_KEY_START - 0.07, 0.9]])  # what the box may fill of the picture


class Stage:
    """A plotter with equal, ruled axes around a clip."""

    def __init__(self, clip: Clip, size: tuple[int, int], *, off_screen: bool) -> None:
        theme = pv.themes.DocumentTheme()
        # In a notebook pyvista would otherwise start a web server.
        self.plotter: Any = pv.Plotter(
            notebook=False, off_screen=off_screen, window_size=list(size), theme=theme
        )
        self.plotter.enable_parallel_projection()
        self.clip, self.size = clip, size
        self.unit = min(size[0] / 900, size[1] / 600)
        """Pixels for each pixel of a picture of 900 by 600."""
        self.anchors: Array | None = None
        """(sensor, 3) where the sensors' names point, if they are written in the scene."""
        self.lift = np.zeros(3)
        """A step towards the camera: unseen itself, it keeps the tongue in front of its paths."""
        self._rulers: list[Any] = []
        self._ticks = [
            _ticks(low, high, np.ptp(clip.box, axis=0).max()) for low, high in clip.box.T
        ]
        self._add_walls()

    def add_lines(self, lines: Iterable[Any], colour: str, width: float, **options: Any) -> Any:
        """Draw (point, 3) lines, and return their actor."""
        mesh = join_lines([np.asarray(line, float) for line in lines])
        return self.plotter.add_mesh(
            mesh, color=colour, line_width=width * self.unit, lighting=False, **options
        )

    def write(self, text: str, x: float, y: float, size: float = 14, colour: str = INK) -> Any:
        """Write at a place given as parts of the picture's width and height."""
        actor = pv.Text(plain(text), position=(x, y))
        actor.GetPositionCoordinate().SetCoordinateSystemToNormalizedViewport()
        actor.position = (x, y)
        return self._add_text(actor, size, colour, "left")

    def add_key(self, colouring: Colouring) -> None:
        """Explain the colours."""
        clip = self.clip
        rows = [("▬", *row) for row in colouring.key.items()]
        if not (colouring.key or colouring.scale):
            rows = [("●", name, clip.colours[name]) for name in clip.recording.sensors]
        rows += [("▬", curve.part, CURVES[curve.part]) for curve in clip.curves]
        rows += [("▬", "palate", BONE)] * (clip.palate is not None)
        rows += [("□", "bite plane", MUTED)] * clip.bite_plane
        pitch = min(0.04, 0.8 / (len(rows) or 1))
        for row, (mark, name, colour) in enumerate(rows):
            size = min(14, 480 * pitch, 195 / (len(name) or 1))
            self.write(mark, _KEY_START, 0.88 - row * pitch, 15, colour)
            self.write(name, _KEY_START + 0.023, 0.88 - row * pitch, size)
        if colouring.scale:
            title, low, high = colouring.scale
            self.write(title, _KEY_START, 0.41)
            bar = self.plotter.add_scalar_bar(
                mapper=pv.DataSetMapper(pv.PolyData()), vertical=True, n_labels=0, width=0.05,
                height=0.25, position_x=_KEY_START, position_y=0.12,
            )  # fmt: skip
            bar.SetLookupTable(pv.LookupTable(SEQUENTIAL))
            for value in MaxNLocator(5, steps=[1, 2, 5]).tick_values(low, high):
                if low <= value <= high > low:
                    height = 0.12 + 0.25 * (value - low) / (high - low)
                    self.write(f"{value:g}", _KEY_START + 0.028, height, 13)

    def look(self, view: str) -> None:
        """Turn the camera to a view, fill the picture, and number the axes that it shows."""
        towards, upwards = (np.array(vector, float) for vector in VIEWS[view])
        towards /= np.linalg.norm(towards)
        right = np.cross(upwards, towards)
        screen = np.array([right, np.cross(towards, right)]) / np.linalg.norm(right)
        extent = np.ptp(np.array(list(product(*self.clip.box.T))) @ screen.T, axis=0)
        pixel = (extent / (np.diff(_FRAME, axis=0)[0] * self.size)).max()
        shift = (0.5 - _FRAME.mean(axis=0)) * self.size * pixel
        focus = self.clip.box.mean(axis=0) + shift @ screen
        distance = 3 * np.ptp(self.clip.box, axis=0).max()
        self.plotter.camera_position = [focus + distance * towards, focus, upwards]
        self.plotter.camera.parallel_scale = pixel * self.size[1] / 2
        self.plotter.camera.clipping_range = (0.1 * distance, 2 * distance)
        if self.plotter.off_screen:  # A window's camera turns, which would show the step.
            self.lift = 0.1 * distance * towards
        self.relabel()

    def relabel(self) -> None:
        """Number the axes and name the sensors to suit where the camera now is."""
        camera = self.plotter.camera
        screen = pv.array_from_vtkmatrix(camera.GetViewTransformMatrix())[:2, :3]
        pixel = 2 * camera.parallel_scale / self.size[1] * self.unit
        self.plotter.remove_actor(self._rulers, render=False)
        self._rulers = []
        self._number_axes(screen, pixel)
        if self.anchors is not None:
            self._name_sensors(self.anchors, screen, 12 * pixel)

    def _name_sensors(self, anchors: Array, screen: Array, em: float) -> None:
        clip = self.clip

        def extent(points: Array) -> Array:
            seen = points @ screen.T
            return np.array([np.nanmin(seen, axis=0) - em / 2, np.nanmax(seen, axis=0) + em / 2])

        paths = np.where(clip.strays[..., None], np.nan, clip.positions).transpose(1, 0, 2)
        extents = dict(zip(clip.recording.sensors, map(extent, paths), strict=True))
        frame = extent(np.array(list(product(*clip.box.T))))
        roof = None if clip.roof is None else clip.roof @ screen.T
        places = place_names(extents, anchors @ screen.T, frame, em, roof)
        for name, anchor, (middle, pointer) in zip(extents, anchors, places, strict=True):
            depth = anchor - anchor @ screen.T @ screen
            self._mark(plain(name), depth + middle @ screen, 12, INK)
            if pointer is not None:
                self._rulers.append(self.add_lines([depth + pointer @ screen], MUTED, 0.7))

    def _number_axes(self, screen: Array, pixel: float) -> None:
        """Write each axis's numbers along the box's outermost edge, under it or to its left."""
        low, high = self.clip.box
        corners = np.array(list(product(*self.clip.box.T)))
        written: list[Array] = []
        for axis, title in enumerate(axis_titles(self.clip.recording)):
            along = screen[:, axis]
            if np.linalg.norm(along) * (high[axis] - low[axis]) < 40 * pixel:
                continue
            backwards, upright = along[0] < -1e-6, abs(along[0]) < 1e-6
            reading = along / np.linalg.norm(along) * (-1 if backwards else 1)
            step = pixel * np.array([reading[1], -reading[0]]) * (-1 if upright else 1) @ screen
            corner, ticks = corners[(corners @ step).argmax()].copy(), self._ticks[axis]
            spacing = np.linalg.norm(along) * np.ptp(ticks[:2]) / pixel if len(ticks) > 1 else 99
            earlier = written.copy()
            for tick in ticks[:: 1 + int((24 if upright else 36) / spacing)]:
                corner[axis] = tick
                point = corner + 19 * step
                if all(np.linalg.norm(screen @ (point - p)) > 32 * pixel for p in earlier):
                    written.append(point)
                    self._mark(f"{tick + 0:g}".replace("-", "\N{MINUS SIGN}"), point, 13)
            corner[axis] = (low[axis] + high[axis]) / 2
            text = f"← {title} (mm)" if backwards else f"{title} (mm) →"
            label = self._mark(text, corner + 48 * step, 15, INK)
            label.prop.orientation = float(np.degrees(np.arctan2(reading[1], reading[0])))

    def _mark(self, text: str, point: Array, size: float, colour: str = MUTED) -> Any:
        label = self._add_text(pv.Label(text, position=point), size, colour, "center")
        self._rulers.append(label)
        return label

    def _add_text(self, actor: Any, size: float, colour: str, side: str) -> Any:
        actor.prop.set_font_file(font_file(actor.input))
        actor.prop.font_size, actor.prop.color = round(size * self.unit), colour
        actor.prop.justification_horizontal, actor.prop.justification_vertical = side, "center"
        self.plotter.renderer.AddViewProp(actor)
        return actor

    def _add_walls(self) -> None:
        """Rule the floor and the two far walls."""
        low, high = self.clip.box
        lines = []
        for wall, depth in enumerate([low[0], high[1], low[2]]):
            for ruled in {0, 1, 2} - {wall}:
                for tick in [low[ruled], *self._ticks[ruled], high[ruled]]:
                    line = self.clip.box.copy()
                    line[:, wall], line[:, ruled] = depth, tick
                    lines.append(line)
        self.add_lines(lines, FAINT, 1)


def join_lines(lines: list[Array]) -> Any:
    """Return one mesh of several (point, 3) lines."""
    ends = np.cumsum([len(line) for line in lines])
    cells = [np.r_[len(line), end - len(line) : end] for line, end in zip(lines, ends, strict=True)]
    return pv.PolyData(np.vstack(lines), lines=np.concatenate(cells))


def plain(text: str) -> str:
    """Return text that VTK will not read as a formula or a table."""
    return " ".join(text.split()).replace("$", r"\$").replace("|", "\N{DIVIDES}")


def _ticks(low: float, high: float, longest: float) -> Array:
    step = np.ptp(MaxNLocator(11, steps=[1, 2, 5]).tick_values(0, longest)[:2])
    return step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
