# From the repository's root:
#
#   docker build -f deploy/Dockerfile -t sundown .
ARG TERRAFORM_VERSION=1.15.5

FROM hashicorp/terraform:${TERRAFORM_VERSION} AS terraform

FROM golang:1.26 AS build
# The image's own Go may be a patch release behind go.mod.
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    go build -ldflags "-s -w -X github.com/sundown/sundown/internal/version.version=${VERSION}" -o /sundown-worker ./worker

FROM alpine:3.22
# git and ssh are for Terraform's modules and provisioners. tini reaps what those leave behind.
RUN apk add --no-cache ca-certificates git openssh-client tini \
    && adduser -D -u 10001 -h /var/lib/sundown sundown
COPY --from=terraform /bin/terraform /usr/local/bin/
COPY --from=build /sundown-worker /usr/local/bin/
USER 10001:10001
ENV HOME=/var/lib/sundown
WORKDIR /var/lib/sundown
EXPOSE 9464
ENTRYPOINT ["tini", "--", "sundown-worker"]
CMD ["--specs=/etc/sundown/specs", "--listen=:9464", "--log-format=json"]
