"""Whole programs that draw with OpenGL."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from xscreen import eventually, virtual_screen

from lanewise.errors import CompileError
from lanewise.programs import gl_libraries, refusals
from lanewise.toolchain import linker

needs_libraries = pytest.mark.skipif(
    not all(map(linker.find_library, ["GL", "GLU", "glut", "GLEW", "glfw"])),
    reason="needs the development packages of GL, GLU, GLUT, GLEW and GLFW",
)


@needs_libraries
def test_a_program_draws_in_a_window_until_esc(command):
    y, x = np.indices((48, 64))
    expected = np.dstack([x * 4, y * 5, x * 0 + 99])[::-1]  # OpenGL's first row is the bottom
    words = [*command, Path(__file__).with_name("gl_sharing.cu")]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with (
        virtual_screen() as screen,
        subprocess.Popen(words, env=screen.environment, **pipes) as run,
    ):
        try:
            window = screen.window("Gradient", unless=run.poll)
            eventually(lambda: np.array_equal(window.pixels(), expected))
            window.do("key", "Escape")
            assert run.wait(30) == 0
        finally:
            run.kill()
            print(output := run.stdout.read())
    (fault,) = output.splitlines()
    assert "gl_sharing.cu:16" in fault and "twice" in fault


@needs_libraries
def test_libraries_are_linked_unasked_or_by_their_windows_names(run):
    source = """#include <GLFW/glfw3.h>
        int main() { int major; glfwGetVersion(&major, 0, 0); return major + glGetError(); }"""
    assert run("a.c", "-lopengl32", files={"a.c": source}).returncode == 3


@pytest.mark.parametrize(
    ("complaint", "advice"),
    [
        ("'GL/glut.h' file not found", "sudo apt install freeglut3-dev"),
        ("'GLFW/glfw3.h' file not found", "sudo apt install libglfw3-dev"),
        (r"'gl\GLUT.H' file not found", "write #include <GL/glut.h>"),
        ("'GL/wglew.h' file not found", "call glewInit()"),
        ("use of undeclared identifier 'wglGetProcAddress'", "call glewInit()"),
    ],
)
def test_a_missing_header_gets_one_line_of_advice(complaint, advice):
    message = str(refusals.explain(CompileError(f"a.cu:7:10: fatal error: {complaint}\nmore")))
    assert message.startswith("a.cu:7: error: ") and advice in message and "\n" not in message


def test_a_missing_library_names_its_package(monkeypatch):
    def link(paths):
        raise linker.UndefinedSymbols(["mine", "__glewBindBuffer"])

    monkeypatch.setattr(linker, "find_library", lambda name: None)
    with pytest.raises(CompileError, match=r"uses __glewBindBuffer: .*libglew-dev"):
        gl_libraries.linking(link, [])
    with pytest.raises(CompileError, match=r"uses -lglut: .*freeglut3-dev"):
        gl_libraries.find("glut")
    monkeypatch.setattr(linker, "find_library", lambda name: f"lib{name}.so")
    with pytest.raises(CompileError, match="undefined reference to `mine`"):
        gl_libraries.linking(link, [])
