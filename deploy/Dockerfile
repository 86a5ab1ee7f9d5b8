# From the project's root: docker build --file deploy/Dockerfile --tag tarry .
FROM node:20-bookworm-slim AS build
WORKDIR /opt/tarry
COPY package.json package-lock.json .npmrc tsconfig.json ./
COPY scripts scripts
COPY src src
COPY console console
RUN npm ci --include=dev --no-audit --no-fund && npm prune --omit=dev --no-audit --no-fund

FROM node:20-bookworm-slim
COPY --from=build /opt/tarry/package.json /opt/tarry/package.json
COPY --from=build /opt/tarry/node_modules /opt/tarry/node_modules
COPY --from=build /opt/tarry/dist /opt/tarry/dist
RUN ln -s /opt/tarry/dist/cli/main.js /usr/local/bin/tarry && install -d -o node -g node -m 700 /var/lib/tarry
# The image's user "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /var/lib/tarry
ENV TARRY_DATA=/var/lib/tarry TARRY_HOST=0.0.0.0
EXPOSE 5671 5672 15671 15672
HEALTHCHECK --start-period=30s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.TARRY_HTTP_PORT || 15672}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["tarry"]
CMD ["serve"]
