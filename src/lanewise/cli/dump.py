"""`lanewise dump`."""

from pathlib import Path
from typing import Annotated

import typer

import lanewise as lw


def dump(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A .cu or .cl file.")],
    kernel: Annotated[str | None, typer.Argument(help="Its name; by default, each kernel.")] = None,
    stage: Annotated[str | None, typer.Option(help="Print only this stage.")] = None,
    block: Annotated[str, typer.Option(help="The block's shape, such as 16,16.")] = "256",
    device: Annotated[str, typer.Option(help="The device to compile for.")] = "cpu",
    define: Annotated[list[str] | None, typer.Option("-D", help="Define a macro.")] = None,
    include: Annotated[list[Path] | None, typer.Option("-I", help="Look here for headers.")] = None,
    boundscheck: Annotated[bool, typer.Option(help="Check accesses.")] = True,
) -> None:
    """Print a kernel after each stage of compiling it."""
    sizes = block.replace("x", ",").split(",")
    if not all(size.strip().isdecimal() for size in sizes):
        raise typer.BadParameter("give one to three numbers, such as 16,16", param_hint="--block")
    if file.suffix == ".py":
        advice = "give a .cu or .cl file; a Python kernel's inspect_source() shows its C"
        raise typer.BadParameter(advice, param_hint="FILE")
    with lw.device(device):
        options = [f"-D{macro}" for macro in define or ()]
        module = lw.Module.from_file(
            file, options=options, include_dirs=include or (), boundscheck=boundscheck
        )
        names = [kernel] if kernel else module.kernel_names()
        if not names:
            raise lw.UnknownName(f"{file} has no plain kernel; name one, such as 'scale<float>'")
        for name in names:
            stages = module.stages(name, tuple(map(int, sizes)))
            if stage is not None and stage not in stages:
                raise typer.BadParameter(
                    f"the stages are {', '.join(stages)}", param_hint="--stage"
                )
            for title in [stage] if stage else stages:
                print(f"; ==== {name}: {title} ====\n{stages[title]}")
