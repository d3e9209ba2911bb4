# Growler on one machine, with its state in a bucket. ../README.md has the steps.
name: growler

x-container: &container
  image: localhost/growler
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-service: &service
  <<: *container
  restart: unless-stopped
  depends_on:
    setup: {condition: service_completed_successfully}
  environment:
    GROWLER_STORE: &store ${GROWLER_STORE:?set it to a bucket and a prefix, such as s3://bucket/lake}
    GROWLER_LISTEN: 0.0.0.0
    GROWLER_AUTH: "true"
    GROWLER_PORT: "8090"
    GROWLER_SERVICE_IDS: spiffe://growler/catalog,spiffe://growler/vendor,spiffe://growler/compactor

services:
  setup:
    <<: *container
    command: [/bin/bash, /setup.sh]
    network_mode: none
    tmpfs: [/tmp]
    volumes:
      - ./setup.sh:/setup.sh:ro
      - catalog:/var/lib/growler-catalog
      - vendor:/var/lib/growler-vendor
      - compactor:/var/lib/growler-compactor

  vendor:
    <<: *service
    working_dir: /var/lib/growler-vendor
    command:
      - /usr/bin/growler-vendor
      - --catalog-address=catalog:8091
      - --sealing-key=sealing.key
      - --tls-cert=tls.crt
      - --tls-key=tls.key
      - --tls-ca=ca.crt
    # The clouds' keys. The catalog and the compactor get none.
    env_file: [vendor.env]
    volumes: [vendor:/var/lib/growler-vendor:ro]
    ports: ["127.0.0.1:8092:8092"]

  catalog:
    <<: *service
    working_dir: /var/lib/growler-catalog
    command:
      - /usr/bin/growler-catalog
      - --vendor-address=vendor:8092
      - --tls-cert=tls.crt
      - --tls-key=tls.key
      - --tls-ca=ca.crt
    depends_on: [vendor]
    volumes: [catalog:/var/lib/growler-catalog:ro]
    ports: ["127.0.0.1:8090-8091:8090-8091"]

  compactor:
    <<: *service
    working_dir: /var/lib/growler-compactor
    command:
      - /usr/bin/growler-compactor
      - --catalog-address=catalog:8091
      - --vendor-address=vendor:8092
      - --tls-cert=tls.crt
      - --tls-key=tls.key
      - --tls-ca=ca.crt
    depends_on: [catalog]
    volumes: [compactor:/var/lib/growler-compactor:ro]

  # `docker compose run --rm -T create-admin` prints an API key, of which Docker keeps no log.
  create-admin:
    <<: *container
    profiles: [create-admin]
    command: [/usr/bin/growler, create-admin, admin, --store, *store]
    env_file: [vendor.env]
    logging: {driver: none}

volumes:
  catalog:
  vendor:
  compactor:
