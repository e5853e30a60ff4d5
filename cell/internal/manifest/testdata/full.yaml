levels:
  - {scope: universe, hold_for: 24h}
  - {scope: f:ops, mode: prod, approvers: [ada, lin], four_eyes: true}
  - {scope: u:one/f:lab/r:bob, experiment: true}
minds:
  - name: local
    url: http://127.0.0.1:11434/v1
    model: 3.10
    key_env: OPENAI_API_KEY
    usd_per_mtok_in: 0.25
    max_tokens: 4096
mcp_servers:
  - name: files
    command: [npx, -y, "@modelcontextprotocol/server-filesystem", /srv/notes]
    env: [NOTES_TOKEN]
    classes: {read_text_file: routine}
  - name: bank
    url: http://127.0.0.1:9000/mcp
    headers_env: {Authorization: BANK_TOKEN}
    timeout: 90s
crew:
  - &clerk
    name: clerk
    scope: f:ops
    prompt: You pay invoices for the café.
    tools: [bank/pay, files/*, now]
    interests: [watch-red]
    expose: [two]
    usd_per_day: 0
    graph:
      - {name: read, tools: [files/read_text_file], next: [pay, refuse]}
      - {name: pay}
      - {name: refuse, tools: []}
  - {<<: *clerk, name: deputy, graph: []}
  - name: librarian
    duties:
      - {every: hourly, ask: review the notes}
      - {every: 5 minutes, ask: review the notes}
      - {every: weekday at 9 in europe/oslo, ask: say good morning}
  - name: scout
    outside: true
    did: did:key:z6MkhaXgBZDvotDkL5257faiztiGiC2QtKLGpbnnEGta2doK
marker_kinds: [watch-red]
weather: true
webhook: {url_env: HOLD_WEBHOOK}
