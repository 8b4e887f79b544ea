# PostgreSQL with PL/Python and this checkout's extension, for the tests.
ARG MAJOR_VERSION=15
FROM postgres:${MAJOR_VERSION}-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends "postgresql-plpython3-$PG_MAJOR" python3-pip

COPY . /attrudf
RUN /attrudf/install.sh --pg-config "/usr/lib/postgresql/$PG_MAJOR/bin/pg_config"
