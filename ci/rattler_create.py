"""Creates a conda-forge environment with py-rattler: rattler_create.py PREFIX PACKAGE..."""

import asyncio
import sys

import rattler


async def create(prefix: str, packages: list[str]) -> None:
    # Networks that inspect TLS put their certificate in the system's store.
    client = rattler.Client.from_config(rattler.Config.from_toml('tls-root-certs = "system"'))
    records = await rattler.solve(
        ["conda-forge"],
        [rattler.MatchSpec(package, strict=False) for package in packages],
        gateway=rattler.Gateway(client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, client=client, execute_link_scripts=True)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
