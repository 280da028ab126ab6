# What `kumite agent build` uses for an agent that has no Dockerfile of its own.
ARG KUMITE
FROM ${KUMITE}

COPY . /agent
RUN if [ -f /agent/requirements.txt ]; then \
        python3 -m pip install --no-cache-dir --root-user-action=ignore -r /agent/requirements.txt; \
    fi

ENTRYPOINT ["python3", "-m", "kumite.agents.seat.play", "/agent"]
