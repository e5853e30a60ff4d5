# What the REST description says beyond the .proto files.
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
        securityDefinitions:
          security:
            seat:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: "`Bearer TOKEN`"
        security:
          - securityRequirement:
              seat: {}
  method:
    - method: cellward.v1.SeatService.ClaimOwnerSeat
      option:
        security:
          - {}
    - method: cellward.v1.FactService.Feed
      option:
        produces: [text/event-stream]
    - method: cellward.v1.CellService.Backup
      option:
        produces: [application/octet-stream]
