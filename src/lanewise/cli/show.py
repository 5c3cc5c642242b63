"""`lanewise show`."""

import ast
import re
from pathlib import Path
from typing import Annotated, Any

import typer


def show(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A .py, .cu or .cl file.")
    ],
    kernel: Annotated[str | None, typer.Option(help="Its name, if the file has several.")] = None,
    constants: Annotated[
        list[str] | None, typer.Option("--set", help="NAME=VALUE for one of its parameters.")
    ] = None,
    size: Annotated[str, typer.Option(help="Width and height, in pixels.")] = "800x600",
    device: Annotated[str | None, typer.Option(help="cpu, cuda or opencl, with :N.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .png or .gif; open no window.")
    ] = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after so many.")] = None,
    fps: Annotated[float, typer.Option(help="Frames a second in the output.")] = 25,
) -> None:
    """Run an image kernel in a window, and reload it whenever its file is saved."""
    from lanewise.display.canvas import Canvas
    from lanewise.display.image_kernel import ImageKernel, default_device
    from lanewise.display.watch import play

    if file.suffix.lower() not in (".py", ".cu", ".cl"):
        raise typer.BadParameter("give a .py, .cu or .cl file", param_hint="FILE")
    if not (sides := re.fullmatch(r"(\d+)[x,](\d+)", size.lower())):
        raise typer.BadParameter("write it like 1280x720", param_hint="--size")
    values = dict(map(_constant, constants or ()))
    canvas = Canvas(
        int(sides[1]),
        int(sides[2]),
        fill=True,
        title=file.name,
        output=output,
        frames=frames,
        fps=fps,
        device=device or default_device(file),
    )
    play(file, lambda: ImageKernel(file, kernel, values), canvas)


def _constant(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), ast.literal_eval(value.strip())
    except (SyntaxError, ValueError):
        raise typer.BadParameter(f"{text!r} is not like zoom=1.5", param_hint="--set") from None
