FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 DOUBLEREAD_HOME=/data HF_HOME=/data/models

COPY requirements/base.lock /tmp/base.lock
RUN pip install --no-deps --require-hashes --requirement /tmp/base.lock

COPY . /src
RUN pip install --no-deps /src \
    && useradd --system --uid 10001 doubleread \
    && install --directory --owner doubleread --mode 700 /data

USER doubleread
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["doubleread"]
CMD ["serve", "--host", "0.0.0.0"]
