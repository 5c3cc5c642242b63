"""`lanewise devices`."""

from rich.console import Console
from rich.table import Table

from lanewise.runtime.device import KINDS, current_device, discover


def devices() -> None:
    """List the devices here, and say how to get the missing ones."""
    console = Console(markup=False, highlight=False, emoji=False)
    table = Table("device", "name", "units", "memory", "runs", box=None, pad_edge=False)
    notes = []
    for kind in KINDS:
        found, problems = discover(kind)
        for device in found:
            facts = device.properties
            languages = [
                {"cuda": "CUDA C++", "opencl": "OpenCL C"}[each] for each in facts.languages
            ]
            memory = f"{facts.memory_bytes / 2**30:.1f} GiB"
            runs = ", ".join(["Python", *languages])
            table.add_row(device.name, facts.name, str(facts.compute_units), memory, runs)
        notes += [f"{kind}{'' if found else ' is missing'}: {problem}" for problem in problems]
    console.print(table)
    print("", *notes, sep="\n")
    print(f"The default is {current_device()}; LANEWISE_DEVICE chooses another.")
