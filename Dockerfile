FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN cargo build --locked --profile dist

FROM debian:bookworm-slim
# curl is for the health check, and GSSAPI for Kerberos. A pinned version would miss Debian's security fixes.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libgssapi-krb5-2 libssl3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 scout
COPY --from=build /src/target/dist/mssql-scout /usr/local/bin/
USER 10001
WORKDIR /home/scout
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=3s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/health"]
ENTRYPOINT ["mssql-scout"]
CMD ["serve", "--http", "0.0.0.0:8080"]
