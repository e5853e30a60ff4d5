version: v2
inputs:
  - directory: .
    paths: [proto/cellward, cell]
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=github.com/cellward/cellward
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: module=github.com/cellward/cellward
  - local: [go, tool, protoc-gen-grpc-gateway]
    out: .
    opt: module=github.com/cellward/cellward
  - local: [go, tool, protoc-gen-openapiv2]
    out: proto/cellward/v1
    strategy: all
    types:
      - cellward.v1.AskService
      - cellward.v1.BodyService
      - cellward.v1.CallService
      - cellward.v1.CellService
      - cellward.v1.ConsentService
      - cellward.v1.ErasureService
      - cellward.v1.FactService
      - cellward.v1.HoldService
      - cellward.v1.IntentionService
      - cellward.v1.LevelService
      - cellward.v1.ManifestService
      - cellward.v1.MarkerService
      - cellward.v1.MeasurementService
      - cellward.v1.MindService
      - cellward.v1.PasskeyService
      - cellward.v1.PeerService
      - cellward.v1.PersonService
      - cellward.v1.PolicyService
      - cellward.v1.RecordService
      - cellward.v1.RotationService
      - cellward.v1.SeatService
      - cellward.v1.ShelfService
      - cellward.v1.SignInService
      - cellward.v1.StudioService
      - cellward.v1.ToolsetService
      - cellward.v1.WatchService
      - cellward.v1.WorkService
      - cellward.v1.WorldService
    opt:
      - allow_merge=true
      - merge_file_name=doors
      - json_names_for_fields=false
      - simple_operation_ids=true
      - proto3_optional_nullable=true
      - disable_default_errors=true
      - openapi_configuration=proto/openapi.yaml
