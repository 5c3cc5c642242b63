"""A virtual screen, and a user at it: real key presses and real screenshots."""

import contextlib
import os
import shutil
import subprocess
import time

import numpy as np
import pytest


def eventually(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Screen:
    def __init__(self, display):
        self.display = display
        self.environment = os.environ | {"DISPLAY": display, "XDG_SESSION_TYPE": "x11"}
        self.environment.pop("WAYLAND_DISPLAY", None)

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def window(self, title, unless=lambda: None):
        """Wait for the window whose title starts so, and give it the keyboard."""

        def search():
            assert unless() is None, "the program has ended"
            return self.xdotool("search", "--onlyvisible", "--name", f"^{title}")

        found = eventually(search, 200)
        self.xdotool("windowfocus", found.split()[0])
        return XWindow(self, found.split()[0])


class XWindow:
    def __init__(self, screen, number):
        self.screen = screen
        self.number = number
        self.do = screen.xdotool

    @property
    def title(self):
        return self.do("getwindowname", self.number).strip()

    def point_at(self, x, y):
        self.do("mousemove", "--window", self.number, x, y)

    def resize(self, width, height):
        self.do("windowsize", self.number, width, height)

    def pixels(self):
        """What the X server has on the screen there, as RGB from the top row."""
        from PIL import ImageGrab

        lines = self.do("getwindowgeometry", "--shell", self.number).split()
        facts = dict(line.split("=") for line in lines)
        x, y, width, height = (int(facts[name]) for name in ("X", "Y", "WIDTH", "HEIGHT"))
        box = (x, y, x + width, y + height)
        return np.asarray(ImageGrab.grab(box, xdisplay=self.screen.display).convert("RGB"))


@contextlib.contextmanager
def virtual_screen():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    options = ["-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(["Xvfb", *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Screen(f":{int(server.stdout.readline())}")
        finally:
            server.terminate()
