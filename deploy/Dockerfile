# docker build -f deploy/Dockerfile -t quoth .
# docker run -p 127.0.0.1:8000:8000 --stop-timeout 140 -e ANTHROPIC_API_KEY \
#     -e QUOTH_SITE_URL=https://example.org/docs/ -e QUOTH_API_URL=https://ask.example.org \
#     -e QUOTH_TRUSTED_PROXIES=172.17.0.1 -v quoth-state:/state quoth
# To serve a release instead of following a hosted site, add -v /srv/quoth:/site:ro.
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
WORKDIR /site
# A mounted release comes first, since its owner may have set QUOTH_SITE_URL too.
# With exec, it is Quoth that gets the signal to stop.
CMD ["sh", "-c", "[ -L /site/current ] || site=$QUOTH_SITE_URL; exec quoth serve \"${site:-/site}\" --host 0.0.0.0"]
