# From the repository's top folder: docker build -f deploy/Dockerfile -t rocectl .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X rocectl/internal/cli.version=$VERSION" -o /rocectl ./cmd/rocectl

FROM scratch
COPY --from=build /rocectl /usr/bin/rocectl
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /usr/share/doc/rocectl/LICENSE
USER 65534:65534
ENTRYPOINT ["/usr/bin/rocectl"]
