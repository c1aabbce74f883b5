# From the top of the repository: docker build --file deploy/Dockerfile --tag crewhall .
FROM python:3.13-slim

# Chromium takes the screenshots of builds. Leave it out for a smaller image.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap chromium curl git redis-server \
    && rm -r /var/lib/apt/lists/*

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir --no-deps --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 1000 crewhall \
    && install --directory --owner crewhall --mode 700 /data

USER crewhall
WORKDIR /home/crewhall
ENV CREWHALL_DATA=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["crewhall"]
CMD ["serve", "--host", "0.0.0.0"]
