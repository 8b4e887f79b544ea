"""A PostgreSQL server in Docker."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import docker
from testcontainers.community.postgres import PostgresContainer
from testcontainers.core.image import DockerImage

from attrudf.install.library import copy_package
from attrudf.install.postgres import Postgres
from tests.servers.cluster import HOST, Server, access_rules
from tests.servers.scratch import scratch_directory

DEFAULT_SOCKET = Path("/var/run/docker.sock")
PING_SECONDS = 5
HERE = Path(__file__).parent


def docker_answers() -> bool:
    if "DOCKER_HOST" not in os.environ and not DEFAULT_SOCKET.exists():
        return False
    try:
        with closing(docker.from_env(timeout=PING_SECONDS)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def container_server(client: Postgres) -> Iterator[Server]:
    """A server of the same major version as the machine's `client` programs."""
    with scratch_directory() as context:
        write_build_context(context)
        version = {"MAJOR_VERSION": str(client.major_version)}
        with DockerImage(context, buildargs=version) as image:
            container = PostgresContainer(
                str(image), username="postgres", password=secrets.token_hex(), dbname="postgres"
            )
            container.with_command("postgres -c fsync=off -c hba_file=/attrudf/pg_hba.conf")
            # Docker's own form for a free port on one address, which with_bind_ports lacks.
            container.ports[str(container.port)] = (HOST, None)
            with container:
                yield Server(container.get_connection_url(HOST, driver=None), client.bin)


def write_build_context(context: Path) -> None:
    copy_package(context)
    shutil.copy(HERE / "Dockerfile", context)
    shutil.copy(HERE.parents[1] / "install.sh", context)
    # The image's entry point sets the server up through a Unix socket.
    (context / "pg_hba.conf").write_text("local all all trust\n" + access_rules("all"))
    (context / "pg_hba.conf").chmod(0o644)
