FROM python:3.13-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/wadai UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /src
# The dependencies are a layer of their own, which a change to the code leaves alone.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM python:3.13-slim-bookworm
RUN useradd --create-home --uid 1000 wadai && install -d -o wadai -g wadai -m 0700 /data
COPY --from=build /opt/wadai /opt/wadai
# The fetched PostgreSQL and the compiled kernels go to the volume, so that a new container starts at once.
ENV PATH=/opt/wadai/bin:$PATH WADAI_DATA_DIR=/data XDG_CACHE_HOME=/data/cache
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["wadai"]
CMD ["serve", "--host", "0.0.0.0"]
