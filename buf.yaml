version: v2
modules:
  - path: protos
breaking:
  use:
    - FILE
lint:
  use:
    - STANDARD
  # Standard services keep the names that their clients know.
  ignore:
    - protos/google
    - protos/grpc
