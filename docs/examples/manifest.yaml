# cellward up --manifest docs/examples/manifest.yaml
# It needs no model. With --mind URL --model NAME, the librarian thinks with one.

levels:
  - {scope: f:ops, mode: prod}

crew:
  - name: echo
    scope: f:ops
  - name: librarian
    duties:
      - {every: hourly, ask: review the notes}
