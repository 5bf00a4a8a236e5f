# docker build -f deploy/Dockerfile -t quoth .
# docker run -p 127.0.0.1:8000:8000 --stop-timeout 140 -e ANTHROPIC_API_KEY \
#     -e QUOTH_TRUSTED_PROXIES=172.17.0.1 -v /srv/quoth:/site:ro -v quoth-state:/state quoth
# With --read-only, add --tmpfs /tmp: opening an index needs a temporary folder.
FROM python:3.13-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY api /source/api
COPY theme /source/theme
RUN pip install --no-cache-dir -c /source/constraints.txt /source \
    && useradd --system quoth \
    && install -d -o quoth -m 700 /state

USER quoth
# Name this volume when you run it: a new ledger starts the day's budget afresh.
VOLUME /state
ENV QUOTH_STATE_DIR=/state HF_HOME=/state/models
EXPOSE 8000
CMD ["quoth", "serve", "/site", "--host", "0.0.0.0"]
