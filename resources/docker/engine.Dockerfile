# Kumite's engine. `kumite engine build` makes the context: the installed Kumite in source/, and
# in requirements/ the list of its packages, with their wheels where no index can be reached.
ARG BASE
FROM ${BASE}

RUN if [ ! -x /usr/games/mame ]; then \
        apt-get update \
        && apt-get install -y --no-install-recommends mame \
        && rm -rf /var/lib/apt/lists/*; \
    fi

COPY requirements /tmp/requirements
RUN cd /tmp/requirements \
    && if ls ./*.whl >/dev/null 2>&1; then export PIP_NO_INDEX=1; fi \
    && python3 -m pip install --no-cache-dir --root-user-action=ignore \
        --find-links . -r requirements.txt \
    && rm -r /tmp/requirements

ENV PYTHONPATH=/opt/kumite KUMITE_CACHE=/opt/kumite-cache KUMITE_HOME=/tmp/kumite \
    HOME=/tmp PATH=${PATH}:/usr/games
COPY source /opt/kumite
# Dojo is compiled now, so that a container starts in seconds. Any user may have to add to that.
RUN python3 -m compileall -q /opt/kumite \
    && python3 -c "from kumite.engine.registry import open_game; open_game('dojo').picture()" \
    && rm -rf /tmp/kumite \
    && chmod -R a+rwX /opt/kumite-cache

EXPOSE 50051
CMD ["python3", "-m", "kumite.engine.remote.serving.host", "--host", "0.0.0.0", "--port", "50051"]
