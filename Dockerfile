# Not yet built: no container engine was at hand when this was written.
FROM python:3.12-slim AS build
RUN python -m venv /opt/guard
COPY . /source
RUN /opt/guard/bin/pip install --no-cache-dir "/source[postgres,slack]"
# The only downloads that the guard makes, so that the container needs no more than its upstream.
RUN HF_HOME=/opt/guard/models /opt/guard/bin/python -c "from guard.reader import load_reader; load_reader()" \
    && chmod -R a+rX /opt/guard/models

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home guard && install -d -o guard -m 700 /data
COPY --from=build /opt/guard /opt/guard
ENV PATH=/opt/guard/bin:$PATH HF_HOME=/opt/guard/models HF_HUB_OFFLINE=1 \
    GUARD_HOST=0.0.0.0 GUARD_PORT=8000 GUARD_DATA_DIR=/data
USER guard
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=120s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
ENTRYPOINT ["guard"]
CMD ["serve"]
