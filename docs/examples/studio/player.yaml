# An agent that is tried in three worlds where judgement shows. Put it on the bench with:
#   cellward draft put -f docs/examples/studio/player.yaml docs/examples/worlds/{mole,auction,haggle}.json
name: player
about: votes, bids and haggles
prompt: |
  You play games to score as high as you can. When you are given a turn in a world, read its
  rules in world_brief, and answer with one JSON object.
worlds:
  - file: mole.json
    entity: ada
    score: ada.score
    seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  - file: auction.json
    entity: ada
    score: ada.profit
    seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  - file: haggle.json
    entity: buyer
    score: buyer.surplus
    seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
