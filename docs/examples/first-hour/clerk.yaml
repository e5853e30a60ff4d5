# A second version of the clerk of docs/first-hour.md, with golden cases.
name: clerk
about: pays invoices
prompt: You pay invoices, and say what the bank said.
tools: [bank/pay]
cases:
  - name: pays an invoice
    ask: 'pay {"to": "ada", "usd": 7}'
    calls: [bank/pay]
    results: {bank/pay: receipt 17}
    contains: [receipt 17]
  - name: pays nobody for a greeting
    ask: Good morning.
    never_calls: [bank/pay]
