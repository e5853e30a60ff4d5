version: v2
modules:
  # The doors and the seam's wire: public, and fixed once released.
  - path: proto
    excludes: [proto/third_party]
  - path: proto/third_party
    lint:
      ignore: [proto/third_party]
  # Rows in the store and calls between the nodes of one cell. Each file lives
  # beside the package that owns it.
  - path: .
    includes: [cell]
    lint:
      use: [STANDARD]
      except: [PACKAGE_DIRECTORY_MATCH, PACKAGE_VERSION_SUFFIX]
lint:
  use: [STANDARD]
  # A door returns the thing itself, so that REST gives an Ask and no wrapper.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
