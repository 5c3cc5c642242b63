import pytest
from xscreen import virtual_screen

import lanewise as lw


@pytest.fixture(scope="session")
def x_server():
    glfw = pytest.importorskip("glfw")
    with virtual_screen() as screen:
        yield screen
        glfw.terminate()  # Xlib ends the process if its server goes first


@pytest.fixture
def screen(x_server, monkeypatch):
    """Windows that this process opens go to a virtual screen."""
    monkeypatch.setenv("DISPLAY", x_server.display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    x_server.xdotool("mousemove", 1023, 767)
    return x_server


@pytest.fixture(scope="session")
def egl():
    try:
        lw.Canvas(1, 1, headless=True).close()
    except lw.DisplayError as error:
        pytest.skip(str(error))
