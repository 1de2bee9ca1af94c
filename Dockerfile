FROM python:3.11-slim-bookworm

ENV PATH=/opt/mspw/bin:$PATH \
    ORT_DISABLE_TELEMETRY=1 \
    NUMBA_CACHE_DIR=/var/cache/mspw \
    MSPW_HOST=0.0.0.0 \
    MSPW_DATA_DIR=/data \
    MSPW_MEDIA_DIR=/media

WORKDIR /src
COPY requirements.txt ./
RUN python -m venv /opt/mspw && pip install --no-cache-dir --requirement requirements.txt

COPY pyproject.toml README.md* LICENSE* ./
COPY detector detector
COPY tracking tracking
COPY app app
COPY mspw mspw
RUN pip install --no-cache-dir --no-deps . \
    && useradd --uid 10001 --create-home --groups video mspw \
    && install --directory --owner mspw --group mspw --mode 0700 /data /media /var/cache/mspw

USER 10001
WORKDIR /data
# The kernels are compiled for the processor that builds the image. Another kind compiles its own at first start.
RUN python -c "import detector.catalog as c, tracking.pipeline as p; p.warm_up([*map(c.load_model, c.installed_models())])"

VOLUME /data /media
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=300s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('MSPW_PORT', 8000))); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["mspw"]
CMD ["serve"]
