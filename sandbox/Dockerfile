# The image in which the Docker sandbox runs commands, unless sandbox.image names another.
FROM debian:trixie-slim
RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    build-essential ca-certificates chromium curl file fonts-dejavu-core fonts-wqy-microhei git jq nodejs npm procps \
    python-is-python3 python3-dev python3-matplotlib python3-openpyxl python3-pandas python3-pip python3-requests \
    python3-venv ripgrep tzdata unzip xz-utils zip \
  && rm -rf /var/lib/apt/lists/*
# matplotlib takes a character from a later family when the first lacks it.
RUN echo 'font.family: sans-serif, WenQuanYi Micro Hei' >/etc/tenax-matplotlibrc
ENV MATPLOTLIBRC=/etc/tenax-matplotlibrc
