# The crew of docs/first-hour.md. Its model and its bank are conformance/standins.
minds:
  - {name: local, url: "http://127.0.0.1:9000/v1", model: stand-in}
mcp_servers:
  - {name: bank, url: "http://127.0.0.1:9000/mcp"}
crew:
  - name: clerk
    prompt: You pay invoices.
    tools: [bank/pay]
