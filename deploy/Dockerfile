# From the root of the repository: docker build -f deploy/Dockerfile -t reprise .
FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -tags goolm -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /reprise ./cmd/reprise

FROM debian:trixie-slim
# No bubblewrap: Docker's default profile blocks it, so the shell runs under Landlock.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl git jq tini tzdata \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 reprise \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/reprise --shell /usr/sbin/nologin reprise \
 && install -d -o reprise -g reprise -m 700 /var/lib/reprise
COPY --from=build /reprise /usr/local/bin/reprise
# With XDG_CONFIG_HOME, /etc/reprise/reprise.yaml is read if it is there, and may be missing.
ENV XDG_CONFIG_HOME=/etc \
    REPRISE_DATA_DIR=/var/lib/reprise \
    REPRISE_LISTEN=0.0.0.0:8080 \
    REPRISE_MONITOR=0.0.0.0:9090 \
    REPRISE_LOG=json
USER 10001:10001
VOLUME /var/lib/reprise
EXPOSE 8080 9090
HEALTHCHECK CMD ["curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:9090/healthz"]
# tini reaps what commands leave behind, and passes signals on.
ENTRYPOINT ["tini", "--", "reprise"]
CMD ["serve"]
