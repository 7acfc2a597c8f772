"""Finding out whether this machine can render, before VTK finds out by crashing."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module

from artic.core.errors import ArticError

# VTK's own SupportsOpenGL() says yes where there is no driver at all, so the probe has to draw.
_PROBE = """
import vtkmodules.vtkRenderingOpenGL2
from vtkmodules.vtkRenderingCore import vtkRenderer, vtkRenderWindow
window, renderer = vtkRenderWindow(), vtkRenderer()
window.SetOffScreenRendering(True)
renderer.SetBackground(1, 0, 0)
window.AddRenderer(renderer)
window.SetSize(8, 8)
window.Render()
if "OpenGL version string" in window.ReportCapabilities():
    print(window.GetClassName())
"""
_WINDOWLESS = ("vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow")
_PATIENCE = 120
NO_DISPLAY = (
    "There is no display for a window. Write a file with --out FILE.png, FILE.pdf or FILE.html, "
    "or log in with a display (ssh -X)."
)


class NoGraphicsError(ArticError):
    """The machine cannot render the 3D scene, or cannot show a window."""


def require_graphics(*, window: bool = False) -> None:
    """Raise `NoGraphicsError` unless the 3D scene can be rendered, in a window if asked."""
    kind = _window_class()
    if not kind:
        raise NoGraphicsError(
            "This machine has no OpenGL driver, which the 3D scene needs. On Debian or Ubuntu, run "
            "`sudo apt install libosmesa6`; on Fedora, `sudo dnf install mesa-libOSMesa`; on "
            "Windows, install the graphics driver or Mesa. The HTML player (--out FILE.html) and "
            "the flat figures (--out FILE.pdf, or --kind sheet) work without it."
        )
    if window and kind in _WINDOWLESS:
        raise NoGraphicsError(NO_DISPLAY)


@cache
def _window_class() -> str:
    """Return the kind of window that VTK draws in, or "" if it cannot draw."""
    with ThreadPoolExecutor(1) as pool:
        command = [sys.executable, "-P", "-c", _PROBE]
        probe = pool.submit(subprocess.run, command, capture_output=True, timeout=_PATIENCE)
        try:
            import_module("pyvista.plotting")  # takes as long as the probe, so they share the wait
            done = probe.result()
        except (ImportError, subprocess.TimeoutExpired):
            return ""
    return "" if done.returncode else done.stdout.decode().strip()
