"""Install conda-forge's PostgreSQL: `python -m app.embedded.download SPEC FOLDER`.

It is a program of its own so that the server neither keeps rattler's threads nor waits for them to stop.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def install(spec: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, cache_dir=Path(scratch, "packages"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
