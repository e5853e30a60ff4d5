# What the REST description says of itself. gateway/openapi.go adds what the gateway does for each door.
openapiOptions:
  file:
    - file: cellward/v1/asks.proto
      option:
        info:
          title: Cellward
          version: v1
          description: >-
            The doors of a cell. Every POST honours an `Idempotency-Key` header.
            Every error is `{"error": "plain words"}`.
          license:
            name: Apache-2.0
