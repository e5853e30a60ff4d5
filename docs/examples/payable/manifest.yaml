# Accounts payable. A fuller version of the rules of docs/policies.md, for bank.py.
mcp_servers:
  - name: bank
    url: http://127.0.0.1:9000/mcp
    approvers: [ada, lin, max] # whatever holds takes one of finance,
    four_eyes: true            # and never the asker
    idempotent: true           # bank.py pays once for each receipt
crew:
  - {name: clerk, prompt: You pay invoices., tools: [bank/pay], max_rounds: 60}
policies:
  - name: petty
    tools: [bank/pay]
    when: args.usd < 100 && args.to in ["acme", "birch"]
    class: routine
  - name: much-petty # so that a payment cannot be split into petty ones
    tools: [bank/pay]
    when: args.usd < 100
    limit: {sum: args.usd, by: args.to, per: 24h, at_most: 300}
  - name: large # one payment, or a day's to one vendor
    tools: [bank/pay]
    limit: {sum: args.usd, by: args.to.trim().lowerAscii(), per: 24h, at_most: 10000}
    approvers: [ada, lin, max]
    quorum: 2
  - name: daily-cap
    tools: [bank/pay]
    limit: {sum: args.usd, per: 24h, at_most: 50000}
    class: forbidden
