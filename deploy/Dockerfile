# From the top of the repository: docker build -f deploy/Dockerfile -t cellward .

FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/cellward ./cmd/cellward

# Alpine brings the root certificates, and the sh and wget that compose.yaml uses.
FROM alpine:3.23
# A new named volume takes the owner of the directory that it is mounted on.
RUN install -d -o 65532 -g 65532 -m 0700 /var/lib/cellward /etc/cellward
COPY --from=build /out/cellward /usr/local/bin/cellward
# The data is one level down: a node refuses a directory with other files in it,
# and `cellward login` saves its seat under HOME.
ENV HOME=/var/lib/cellward CELLWARD_DIR=/var/lib/cellward/data
USER 65532:65532
WORKDIR /var/lib/cellward
VOLUME /var/lib/cellward
EXPOSE 4600 4700 4800 4800/udp
ENTRYPOINT ["cellward"]
CMD ["serve"]
