FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
COPY web web
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# Commands run in bubblewrap, which gives them this image's programs.
RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    bubblewrap build-essential ca-certificates chromium curl file fonts-dejavu-core fonts-wqy-microhei git jq procps \
    python-is-python3 python3-dev python3-pip python3-venv ripgrep tzdata unzip xz-utils zip \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data \
  && ln -s /app/bin/tenax.js /usr/local/bin/tenax
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY package.json /app/
COPY agents /app/agents
COPY bin /app/bin
COPY evals /app/evals
COPY runbooks /app/runbooks
COPY sandbox /app/sandbox
USER node
ENV TENAX_HOME=/data TENAX_HOST=0.0.0.0 TENAX_PORT=7380
VOLUME /data
EXPOSE 7380
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:7380/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tenax"]
CMD ["serve"]
